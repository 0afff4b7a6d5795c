package results_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/sinks/format"
	"mien/sinks/results"
)

const siteRun = "20261001T000000000Z-abcdef"

// site writes a camera's folder by hand.
type site struct {
	t        testing.TB
	dir      string
	journals int
}

func newSite(t testing.TB, manifest results.Manifest) *site {
	s := &site{t: t, dir: t.TempDir()}
	manifest.Format = results.ManifestFormat
	manifest.Run = siteRun
	manifest.Timezone = "Europe/Berlin"
	manifest.Inputs = []results.Input{{Stream: "lobby"}, {Stream: "door"}}
	text, err := json.Marshal(manifest)
	require.NoError(t, err)
	kit.Write(t, results.ManifestPath(s.dir, siteRun), string(text))
	return s
}

// part files some lines of a table under the day of a moment.
func (s *site) part(table string, filed time.Time, lines ...string) {
	header := map[string]string{
		"windows": "run,stream,zone,time,start,end,tracks,people,usable,p_happiness\n",
		"visits":  "stream,zone,time,start,end,attention,usable,valence\n",
	}[table]
	s.journals++
	path := results.NewPart(s.dir, table, filed.UnixMicro(), siteRun, s.journals, format.CSV)
	kit.Write(s.t, string(path), header+strings.Join(lines, "\n")+"\n")
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func window(place string, start time.Time, seconds float64, rest string) string {
	return fmt.Sprintf("%s,%s,%s,0,%v,%s", siteRun, place, stamp(start), seconds, rest)
}

func (s *site) figures(every time.Duration, from, to string, streams ...string) []results.Figure {
	folder, err := results.Open(s.dir)
	require.NoError(s.t, err)
	require.NoError(s.t, folder.Select(from, to, streams))
	figures, err := folder.Figures(every)
	require.NoError(s.t, err)
	return figures
}

func TestADayOnWhichTheClocksChange(t *testing.T) {
	for date, hours := range map[string]int{"2026-10-25": 25, "2026-03-29": 23, "2026-07-01": 24} {
		s, midnight := newSite(t, results.Manifest{}), moment(t, date+"T00:00Z")
		for hour := -5; hour < 30; hour++ {
			at := midnight.Add(time.Duration(hour) * time.Hour)
			s.part("windows", at.Add(time.Hour), window("lobby,", at, 3600.03, "1,2,60,0.5"), window("door,", at, 3600, "0,0,0,"))
			s.part("visits", at, "lobby,,"+stamp(at)+",0,10,5,10,0.25")
		}
		next := midnight.AddDate(0, 0, 1).Format(time.DateOnly)
		byHour := s.figures(time.Hour, date, next, "lobby")
		require.Len(t, byHour, hours)
		for _, f := range byHour {
			require.Equal(t, []float64{3600, 1, 10, 0.5, 0.25, 2, 60, 0.5},
				[]float64{f.Covered, f.Visits, f.Dwell, f.Attention, f.Valence, f.People, f.Usable, f.Means[0]})
		}
		for _, every := range []time.Duration{0, 24 * time.Hour} {
			whole := s.figures(every, date, next)
			require.Len(t, whole, 2)
			require.Equal(t, []float64{0, float64(hours)}, []float64{whole[0].Visits, whole[1].Visits})
			require.Equal(t, time.Duration(hours)*time.Hour, whole[0].End.Sub(whole[0].Start))
		}
	}
}

func TestFiguresWeighByTimeAndTellNobodyFromUnknown(t *testing.T) {
	s, eight := newSite(t, results.Manifest{}), moment(t, "2026-07-01T08:00+02:00")
	s.part("windows", eight,
		window("lobby,till", eight, 10, "1,1,1,1"),
		window("lobby,till", eight.Add(10*time.Second), 10, "3,3,9,0"),
		window("lobby,till", eight.Add(2*time.Hour), 10, "0,0,0,"),
		window("lobby,till", eight.Add(3*time.Hour+50*time.Minute), 1200, "1,,,0.5")) // as format 1 has it
	visit := "lobby,till," + stamp(eight)
	s.part("visits", eight, visit+",0,1,1,1,1", visit+",0,2,0,0,")
	s.part("visits", eight.AddDate(0, 0, 3), visit+",0,9,2,3,-1")
	var got []string
	for _, f := range s.figures(time.Hour, "2026-07-01 08:00", "2026-07-01 13:00") {
		got = append(got, fmt.Sprintf("%s %s %.4g", f.Start.Format("15"), f.Zone,
			[]float64{f.Covered, f.Visits, f.Dwell, f.MedianDwell, f.Attention, f.Valence, f.People, f.Means[0]}))
	}
	require.Equal(t, []string{
		"08 till [20 3 4 2 0.25 -0.5 3 0.1]",
		"09 till [0 NaN NaN NaN NaN NaN NaN NaN]",
		"10 till [10 0 NaN NaN NaN NaN 0 NaN]",
		"11 till [600 NaN NaN NaN NaN NaN NaN 0.5]",
		"12 till [600 NaN NaN NaN NaN NaN NaN 0.5]",
	}, got)
	require.Equal(t, 600.0, s.figures(0, "2026-07-01 12:00", "")[0].Covered, "a window that began before the selection")
}

func TestAggregatesHaveMoodAndNoVisits(t *testing.T) {
	s := newSite(t, results.Manifest{Settings: map[string]string{"aggregates_only": "2"}})
	eight := moment(t, "2026-07-01T08:00+02:00")
	s.part("windows", eight, window("lobby,", eight, 10, "2,2,20,0.75"))
	figures := s.figures(time.Hour, "", "")
	require.Len(t, figures, 1)
	require.True(t, math.IsNaN(figures[0].Visits))
	require.Equal(t, []float64{0.75}, figures[0].Means)
}

func TestOneDayReadsOnlyThePartsThatMayHoldIt(t *testing.T) {
	first := moment(t, "2026-07-01T12:00Z")
	for name, c := range map[string]struct {
		late                   map[string]int
		faces, windows, visits int
	}{
		"counted":     {map[string]int{"visits": 2}, 1, 1, 3},
		"not counted": {nil, 1, 21, 21},
	} {
		s := newSite(t, results.Manifest{DaysLate: c.late})
		for day := range 30 {
			for _, table := range []string{"faces", "windows", "visits"} {
				s.part(table, first.AddDate(0, 0, day))
			}
		}
		covers := results.Selection{From: moment(t, "2026-07-10T00:00Z"), To: moment(t, "2026-07-11T00:00Z")}.Covers()
		parts, err := results.Parts(s.dir, "")
		require.NoError(t, err)
		read := map[string]int{}
		for _, part := range parts {
			if covers(part) {
				read[part.Table()]++
			} else {
				require.NoError(t, os.WriteFile(string(part), []byte("start\nnot a number\n"), 0o666))
			}
		}
		require.Equal(t, map[string]int{"faces": c.faces, "windows": c.windows, "visits": c.visits}, read, name)
		require.Empty(t, s.figures(time.Hour, "2026-07-10T00:00Z", "2026-07-11T00:00Z"), "it reads no spoilt part")
	}
}

func TestMistakesInASelectionAreNamed(t *testing.T) {
	s := newSite(t, results.Manifest{})
	s.part("windows", time.Unix(1.8e9, 0), window("lobby,", time.Unix(1.8e9, 0), 10, "0,0,0,"))
	folder, err := results.Open(s.dir)
	require.NoError(t, err)
	require.ErrorContains(t, folder.Select("2026-07-01", "2026-07-01", nil), "end a day with the next date")
	require.ErrorContains(t, folder.Select("", "", []string{"loby"}), `--stream "loby" is not among the 2`)
	require.NoError(t, folder.Select("1990-01-01", "", nil))
	_, err = folder.Figures(time.Minute)
	require.ErrorIs(t, err, results.ErrTooManyFigures)
}

// BenchmarkOneDay sums up the first day of folders of 1 and 30 days, of four cameras that roll every ten minutes.
func BenchmarkOneDay(b *testing.B) {
	const roll, length = 10 * time.Minute, 10 * time.Second
	first := moment(b, "2026-07-01T00:00Z")
	for _, days := range []int{1, 30} {
		s := newSite(b, results.Manifest{DaysLate: map[string]int{"windows": 1, "visits": 1}})
		for at := first; at.Before(first.AddDate(0, 0, days)); at = at.Add(roll) {
			var windows []string
			for since := time.Duration(0); since < roll; since += length {
				for _, camera := range []string{"a,", "b,", "c,", "d,"} {
					windows = append(windows, window(camera, at.Add(since), length.Seconds(), "1,1,5,0.5"))
				}
			}
			s.part("windows", at, windows...)
			s.part("visits", at, "a,,"+stamp(at)+",0,10,5,10,0.25")
			s.part("faces", at)
		}
		b.Run(fmt.Sprint("days=", days), func(b *testing.B) {
			for b.Loop() {
				require.Len(b, s.figures(time.Hour, "2026-07-01T00:00Z", "2026-07-02T00:00Z"), 4*24)
			}
		})
	}
}
