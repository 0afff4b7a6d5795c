package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"mien/codecs"
	"mien/sinks/results"
)

// tally counts what was seen of a stream or a person.
type tally struct {
	Start  float64 `json:"start"`
	End    float64 `json:"end"`
	Frames int     `json:"frames"`
	// Usable counts the frames with a face of good quality, and Shares those faces by their expression.
	Usable   int    `json:"usable"`
	Shares   []int  `json:"shares"`
	Episodes int    `json:"episodes"`
	Series   packed `json:"series"`

	series series
}

func (t *tally) see(pts float64) {
	t.Frames++
	if t.Frames == 1 {
		t.Start = pts
	}
	t.End = max(t.End, pts)
}

type stream struct {
	tally
	Name string `json:"name"`
	// Time is that of a camera's first frame, in microseconds.
	Time        int64     `json:"time"`
	Faces       int       `json:"faces"`
	PeopleCount int       `json:"peopleCount"`
	Withheld    bool      `json:"withheld"`
	People      []*person `json:"people"`

	people map[int64]*person
	whose  *results.People
	// counted is the last usable frame, and latest the pts of the last face.
	counted int64
	latest  float64
}

// gap is the mean time between frames.
func (s *stream) gap() float64 { return (s.End - s.Start) / float64(max(s.Frames-1, 1)) }

type person struct {
	tally
	ID     string `json:"id"`
	Static bool   `json:"static"`
	// Marks has each episode's label, start, end, and 1 for a micro-expression.
	Marks [][4]float64 `json:"marks"`
	Photo []byte       `json:"photo,omitempty"`

	stream *stream
	id     int64
	best   Sighting
	// quality is that of best, and static counts the rows that say so.
	quality float64
	static  int
}

// gathering reads a folder's tables in one pass each.
type gathering struct {
	*results.Folder
	streams map[string]*stream
	whose   map[string]*results.People
	last    *stream
	people  []*person
	// photos stands for all the streams of one frame.
	photos *stream
	// limit is the most bins in a series, and rows counts those since the last check.
	limit, rows int
	// landmarks is set if each person's best sighting is to have them.
	landmarks bool
}

func (g *gathering) newTally(size int) tally {
	return tally{Shares: make([]int, len(g.Run.Labels)), series: series{size: size}}
}

// stream returns that of a row. One with no frames is a photo.
func (g *gathering) stream(name string) *stream {
	if g.last == nil || g.last.Name != name {
		g.last = cmp.Or(g.streams[name], g.photos)
	}
	return g.last
}

func (g *gathering) newStream(name string) *stream {
	return &stream{
		tally: g.newTally(binProbabilities + len(g.Run.Labels)), Name: name, counted: -1,
		People: []*person{}, people: map[int64]*person{}, whose: g.whose[name],
	}
}

func (g *gathering) frames() error {
	g.photos = g.newStream("")
	return g.Scan("frames", []string{"stream", "pts", "time", "faces", "error", "frame"}, func(row results.Row) error {
		s := g.streams[row.Text(0)]
		if s == nil && row.Int(5) == 0 && !row.Known(2) { // It is a photo until a second frame comes.
			g.photos.Frames++
			return nil
		} else if s == nil {
			s = g.newStream(strings.Clone(row.Text(0)))
			g.streams[s.Name] = s
			s.Time = row.Int(2)
			if s.Time == 0 && g.photos.Frames > 0 {
				g.photos.Frames--
				s.see(0)
				s.series.bin(0, g.limit)[binFrames]++
			}
		}
		s.see(row.Float(1))
		s.series.bin(row.Float(1), g.limit)[binFrames]++
		s.Withheld = s.Withheld || !row.Known(3) && !row.Known(4)
		g.check()
		return nil
	})
}

// The columns of faces, before those that are averaged.
const (
	faceStream = iota
	faceFrame
	facePTS
	faceTrack
	faceQuality
	faceStatic
	faceBox
	faceValues = faceBox + 4
)

func (g *gathering) faces() error {
	columns := append([]string{"stream", "frame", "pts", "track", "quality", "static", "x", "y", "w", "h"}, g.Probabilities()...)
	for _, unit := range codecs.Units {
		columns = append(columns, unit.Name)
	}
	columns = append(columns, "yaw", "pitch", "roll")
	values := make(codecs.Floats, len(columns)-faceValues)
	if g.landmarks {
		columns = append(columns, "landmarks")
	}
	photo := ""
	return g.Scan("faces", columns, func(row results.Row) error {
		s := g.stream(row.Text(faceStream))
		usable := row.Known(faceValues) && row.Float(faceQuality) >= codecs.GoodQuality
		if s.latest < row.Float(facePTS) || s.Faces == 0 { // between frames
			g.check()
		}
		for i := range values {
			values[i] = float32(row.Float(faceValues + i))
		}
		s.Faces++
		if s != g.photos {
			t := g.personOf(s, row)
			best := t.add(row, values, usable, g.limit)
			if best && g.landmarks {
				t.best.Landmarks = slices.Clone(row.List(len(columns) - 1))
			}
		} else if photo != row.Text(faceStream) {
			photo = strings.Clone(row.Text(faceStream))
			s.counted = -1
		}
		if usable && !row.Flag(faceStatic) {
			s.add(row, values[:len(s.Shares)], g.limit)
		}
		return nil
	})
}

func (s *stream) add(row results.Row, probabilities codecs.Floats, limit int) {
	bin := s.series.bin(row.Float(facePTS), limit)
	s.Shares[probabilities.Top()]++
	bin[binRead]++
	for i, p := range probabilities {
		bin[binProbabilities+i] += p
	}
	if s.counted != row.Int(faceFrame) {
		s.Usable++
		s.counted = row.Int(faceFrame)
		bin[binUsable]++
	}
}

func (g *gathering) personOf(s *stream, row results.Row) *person {
	id := s.whose.Of(row.Int(faceTrack))
	s.latest = row.Float(facePTS)
	if s.people[id] == nil {
		s.people[id] = &person{tally: g.newTally(personSize(len(s.Shares))), stream: s, id: id, Marks: [][4]float64{}}
		g.people = append(g.people, s.people[id])
		s.PeopleCount++
	}
	return s.people[id]
}

// add counts a face, and reports whether it is the best view so far.
func (t *person) add(row results.Row, values codecs.Floats, usable bool, limit int) (best bool) {
	pts, quality := row.Float(facePTS), row.Float(faceQuality)
	bin := t.series.bin(pts, limit)
	t.see(pts)
	if usable {
		t.Usable++
		t.Shares[values[:len(t.Shares)].Top()]++
		bin[0]++
		for i, v := range values {
			bin[1+i] += v
		}
	}
	if row.Flag(faceStatic) {
		t.static++
	}
	best = quality > t.quality+0.05 // Of about equal views the first, which is the soonest to decode.
	if best {
		t.quality = quality
		t.best = Sighting{Frame: row.Int(faceFrame), Box: row.Box(faceBox)}
	}
	return best
}

// windows stands in for the faces of the streams that withhold them.
func (g *gathering) windows() error {
	return g.Scan("windows", append([]string{"stream", "start", "end", "zone"}, g.Probabilities()...), func(row results.Row) error {
		s, means := g.stream(row.Text(0)), make(codecs.Floats, len(g.Run.Labels))
		if !s.Withheld || row.Known(3) || !row.Known(4) {
			return nil
		}
		for i := range means {
			means[i] = float32(row.Float(4 + i))
			s.Shares[i] += int(1000 * means[i])
		}
		for pts := row.Float(1); pts < min(row.Float(2), s.End); pts += s.series.width / 2 {
			bin := s.series.bin(pts, g.limit)
			bin[binRead]++
			for i, p := range means {
				bin[binProbabilities+i] += p
			}
		}
		return nil
	})
}

// episodes counts them all, and marks the longest.
func (g *gathering) episodes() (marked int, err error) {
	type episode struct {
		person *person
		mark   [4]float64
	}
	var kept []episode
	trim := func() {
		slices.SortStableFunc(kept, func(a, b episode) int { return cmp.Compare(b.mark[2]-b.mark[1], a.mark[2]-a.mark[1]) })
		kept = kept[:min(len(kept), shownEpisodes)]
	}
	err = g.Scan("episodes", []string{"stream", "track", "emotion", "start", "end", "micro"}, func(row results.Row) error {
		s := g.stream(row.Text(0))
		s.Episodes++
		if t := s.people[s.whose.Of(row.Int(1))]; t != nil {
			e := episode{t, [4]float64{float64(slices.Index(g.Run.Labels, row.Text(2))), hundredths(row.Float(3)), hundredths(row.Float(4))}}
			t.Episodes++
			if row.Flag(5) {
				e.mark[3] = 1
			}
			kept = append(kept, e)
			if len(kept) > 2*shownEpisodes {
				trim()
			}
		}
		return nil
	})
	trim()
	for _, e := range kept {
		e.person.Marks = append(e.person.Marks, e.mark)
	}
	return len(kept), err
}

func hundredths(v float64) float64 { return math.Round(100*v) / 100 }
