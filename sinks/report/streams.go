package report

import (
	"math"
	"strings"

	"mien/sinks/results"
)

// gathering reads a folder's tables in one pass each.
type gathering struct {
	*results.Folder
	streams map[string]*stream
	// last is the stream of the last row.
	last   *stream
	whose  map[string]*results.People
	people []*person
	album  album
	// limit is the most bins in a series, and unchecked counts the frames since the last check.
	limit, unchecked int
	// landmarks is set if sightings are to have them.
	landmarks bool
}

// stream is a camera, or a file of several frames. Its times are Unix times for a camera, and pts for a file.
type stream struct {
	Name   string  `json:"name"`
	Camera bool    `json:"camera"`
	Start  float64 `json:"start"`
	End    float64 `json:"end"`
	// Seconds leaves out the time in which a camera gave no frame.
	Seconds float64 `json:"seconds"`
	Width   int64   `json:"width"`
	Height  int64   `json:"height"`
	Frames  int     `json:"frames"`
	// Usable counts the frames with a usable face, and Shares those faces by their expression.
	Usable int       `json:"usable"`
	Shares []float64 `json:"shares"`
	// Withheld is set if only aggregates were let out. Shares and Series then come from the windows.
	Withheld bool `json:"withheld"`
	// Series has the probabilities of all faces together.
	Series       []byte     `json:"series"`
	PeopleCount  int        `json:"peopleCount"`
	People       []*person  `json:"people"`
	EpisodeCount int        `json:"episodeCount"`
	Episodes     []episode  `json:"episodes"`
	Recording    Recording  `json:"recording"`
	Stimuli      []stimulus `json:"stimuli"`

	series series
	people map[int64]*person
	whose  *results.People
	// previous is the last row of the frames table.
	previous frame
	// stops are the times at which faces give way to frames with none, or to no frames.
	stops []float64
	// current is the frame whose faces are being read.
	current scene
}

// frame is a row of the frames table.
type frame struct {
	at, pts float64
	// step is the usual pts from the frame before, as far as it is known.
	step     float64
	hasFaces bool
}

// stream returns that of a name, or nil for a photo.
func (g *gathering) stream(name string) *stream {
	if g.last == nil || g.last.Name != name {
		g.last = g.streams[name]
	}
	return g.last
}

// timeOf returns when a row is, from its columns time and pts.
func timeOf(row results.Row, time, pts int) float64 {
	if row.Known(time) {
		return float64(row.Int(time)) / 1e6
	}
	return row.Float(pts)
}

func (g *gathering) readFrames() error {
	const name, time, pts, index, faces, fault, width, height = 0, 1, 2, 3, 4, 5, 6, 7
	columns := []string{"stream", "time", "pts", "frame", "faces", "error", "width", "height"}
	err := g.Scan("frames", columns, func(row results.Row) error {
		withheld := !row.Known(faces) && !row.Known(fault)
		next := frame{at: timeOf(row, time, pts), pts: row.Float(pts), hasFaces: row.Int(faces) > 0}
		s := g.stream(row.Text(name))
		if s == nil && row.Int(index) == 0 && !row.Known(time) { // It is a photo until a second frame comes.
			g.album.add(row.Text(name), withheld)
			return nil
		}
		if s == nil {
			s = g.newStream(strings.Clone(row.Text(name)))
			s.Camera = row.Known(time)
			s.Width = row.Int(width)
			s.Height = row.Int(height)
			if !s.Camera && g.album.remove(s.Name) {
				s.addFrame(frame{hasFaces: true})
			}
		}
		s.Withheld = s.Withheld || withheld
		s.addFrame(next)
		return nil
	})
	for _, s := range g.streams {
		s.stop()
	}
	return err
}

func (g *gathering) newStream(name string) *stream {
	s := &stream{
		Name: name, Shares: make([]float64, len(g.Run.Labels)),
		People: []*person{}, Episodes: []episode{}, Stimuli: []stimulus{},
		series: series{size: len(g.Run.Labels)}, people: map[int64]*person{}, whose: g.whose[name],
	}
	g.streams[name] = s
	return s
}

// addFrame ends the frame before, which lasts until this one unless the camera was away in between.
func (s *stream) addFrame(next frame) {
	next.step = next.pts - s.previous.pts
	switch {
	case s.Frames == 0:
		s.Start = next.at
		next.step = 0
	case s.Camera && isOutage(s.previous, next):
		s.stop()
		next.step = 0
	default:
		s.Seconds += max(next.at-s.previous.at, 0)
		if s.previous.hasFaces && !next.hasFaces {
			s.stops = append(s.stops, next.at)
		}
	}
	s.Frames++
	s.previous = next
}

// isOutage tells a break in a camera's frames from a slow camera, and from frames that arrive in bursts.
func isOutage(previous, next frame) bool {
	const least, slowest, burst = 2, 60, 30 // seconds
	usual := float64(slowest)
	if previous.step > 0 {
		usual = max(least, 3*previous.step)
	}
	return next.step <= 0 || next.step > usual || next.at-previous.at > usual+burst
}

// stop ends the last frame, which lasts as long as the one before it.
func (s *stream) stop() {
	length := math.Max(s.previous.step, 0.001)
	s.Seconds += length
	s.End = max(s.End, s.previous.at+length)
	s.stops = append(s.stops, s.previous.at+length)
}

// readWindows stands in for the faces of the streams that withhold them. A window weighs as its faces' time.
func (g *gathering) readWindows() error {
	const name, time, start, end, zone, usable, tracks, first = 0, 1, 2, 3, 4, 5, 6, 7
	columns := []string{"stream", "time", "start", "end", "zone", "usable", "tracks"}
	means := make([]float32, len(g.Run.Labels))
	return g.Scan("windows", append(columns, g.Probabilities()...), func(row results.Row) error {
		s := g.stream(row.Text(name))
		if s == nil || !s.Withheld || row.Known(zone) || !row.Known(first) {
			return nil
		}
		length := row.Float(end) - row.Float(start)
		weight := row.Float(usable)
		if !row.Known(usable) { // Format 1 does not tell, so each track is taken to fill the window.
			weight = length * float64(row.Int(tracks))
		}
		for i := range means {
			means[i] = float32(row.Float(first + i))
			s.Shares[i] += weight * row.Float(first+i)
		}
		at := timeOf(row, time, start)
		s.series.add(at, means, float32(weight), g.limit)
		s.series.endFrame(at + length)
		g.check()
		return nil
	})
}
