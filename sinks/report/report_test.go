package report

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/internal/synthetic"
	"mien/sinks/format"
)

var box = codecs.Box{X: 10, Y: 20, W: 100, H: 120}

func pageOf(t *testing.T, frames ...*codecs.Frame) *page {
	folder := synthetic.Store(t, format.Arrow, func(write func(...*codecs.Frame)) { write(frames...) })
	require.NoError(t, Write(io.Discard, folder, Options{}))
	p, err := newPage(folder, Options{})
	require.NoError(t, err)
	return p
}

// filmed returns frames at some times, with the face of one track where the pattern has a letter. It is usable
// where that is u. A camera's frames have a start other than 0, in seconds.
func filmed(start int64, pattern string, times ...float64) (frames []*codecs.Frame) {
	for i, pts := range times {
		frame := synthetic.Frame("a", i)
		frame.PTS = pts
		if start != 0 {
			frame.Time = 1e6*start + int64(1e6*pts)
		}
		if pattern[i] != '.' {
			frame.Faces = []codecs.Face{synthetic.Face(1, box, 1)}
		}
		if pattern[i] == 'x' {
			frame.Faces[0].Quality = 0.1
		}
		frames = append(frames, frame)
	}
	return frames
}

func TestAFaceLastsUntilTheNextFrameThatWasAnalysed(t *testing.T) {
	const camera = 1_900_000_000
	for name, c := range map[string]struct {
		start   int64
		pattern string
		times   []float64
		// spans are in milliseconds.
		spans  [][2]int64
		usable float64
	}{
		"it leaves":       {0, "uu..", []float64{0, 0.1, 0.2, 0.3}, [][2]int64{{0, 100}, {100, 200}}, 0.2},
		"it comes back":   {0, ".u.u", []float64{0, 0.1, 0.2, 0.3}, [][2]int64{{100, 200}, {300, 400}}, 0.2},
		"it is unusable":  {0, "uxu", []float64{0, 0.1, 0.2}, [][2]int64{{0, 100}, {100, 200}, {200, 300}}, 0.2},
		"a still screen":  {0, "uu.", []float64{0, 0.1, 90}, [][2]int64{{0, 100}, {100, 90_000}}, 90},
		"a slow camera":   {camera, "uuu", []float64{0, 5, 10}, [][2]int64{{0, 5000}, {5000, 10_000}, {10_000, 15_000}}, 15},
		"a camera's loss": {camera, "uuu.", []float64{0, 0.1, 9, 9.1}, [][2]int64{{0, 100}, {100, 200}, {9000, 9100}}, 0.3},
	} {
		p := pageOf(t, filmed(c.start, c.pattern, c.times...)...)
		person := p.Streams[0].People[0]
		var spans [][2]int64
		for _, row := range unpack(t, person.Series, len(p.Values)) {
			spans = append(spans, [2]int64{row[0] - 1000*c.start, row[1] - 1000*c.start})
		}
		require.Equal(t, c.spans, spans, name)
		require.InDelta(t, c.usable, person.Usable, 1e-3, name)
		require.Zero(t, p.Album.Count, name)
	}
}

func TestAFaceThatIsNotUsableGivesOnlyItsBox(t *testing.T) {
	frames := filmed(0, "ux", 0, 0.1)
	frames[0].Faces[0].Units = nil
	p := pageOf(t, frames...)
	rows := unpack(t, p.Streams[0].People[0].Series, len(p.Values))
	for i, name := range p.Values {
		want := map[string][2]int64{"x": {10, 10}, "h": {120, 120}, "p_happiness": {100, unknown}, "au12": {unknown, unknown}, "yaw": {0, unknown}}
		if values, ok := want[name]; ok {
			require.Equal(t, values, [2]int64{rows[0][3+i], rows[1][3+i]}, name)
		}
	}
	require.Equal(t, 1, p.All.Usable)
}

func TestWindowsWeighByTheirFacesTime(t *testing.T) {
	frames := filmed(0, "...", 0, 10, 10.8)
	for _, frame := range frames {
		frame.Withheld = true
	}
	frames[1].Window = &codecs.Window{End: 10, Means: synthetic.Face(1, box, 0).Probabilities, Usable: new(30.0)}
	frames[2].Window = &codecs.Window{Start: 10, End: 10.8, Means: synthetic.Face(1, box, 1).Probabilities, Usable: new(2.0)}
	frames[2].ZoneWindows = []codecs.Window{{Zone: "till", End: 10, Means: frames[2].Window.Means, Usable: new(9.0)}}
	require.Equal(t, []float64{30, 2}, pageOf(t, frames...).Streams[0].Shares[:2])
}

func TestACrowdIsCountedWholeAndShownInPart(t *testing.T) {
	var frames []*codecs.Frame
	const passers = 5 * shownPeople
	for i := range 2 * passers {
		frames = append(frames, synthetic.Frame("a", i, synthetic.Face(1, box, 1), synthetic.Face(int64(2+i/2), box, 0)))
	}
	p := pageOf(t, frames...)
	require.Equal(t, 1+passers, p.All.People)
	require.Len(t, p.Streams[0].People, shownPeople)
	require.InDelta(t, 2*passers/10, p.Streams[0].People[0].Usable, 1e-6)
	require.Equal(t, []float64{2 * passers, 2 * passers}, p.Streams[0].Shares[:2])
}

func TestPeriodsSuitTheSpan(t *testing.T) {
	const day = 24 * time.Hour
	for span, want := range map[time.Duration]time.Duration{
		time.Second: time.Minute, 8 * time.Hour: 10 * time.Minute, 25 * time.Hour: time.Hour, 30 * day: day, 365 * day: 7 * day,
	} {
		require.Equal(t, want, periodFor(span), span)
	}
}
