package report

import (
	"math"
	"slices"

	"mien/codecs"
	"mien/sinks/results"
)

// The columns of faces. Those from faceBox on are a person's values, in the order of their series.
const (
	faceStream = iota
	faceFrame
	faceTime
	facePTS
	faceTrack
	faceQuality
	faceStatic
	faceBox
	faceProbabilities = faceBox + 4
)

// valueColumns names a person's values, with the scale by which the page shows each as a whole number.
func (g *gathering) valueColumns() (names []string, scales []float32) {
	add := func(scale float32, more ...string) {
		names = append(names, more...)
		scales = append(scales, slices.Repeat([]float32{scale}, len(more))...)
	}
	add(1, "x", "y", "w", "h")
	add(100, g.Probabilities()...)
	for _, unit := range codecs.Units {
		add(10, unit.Name)
	}
	add(1, "yaw", "pitch", "roll")
	return names, scales
}

// face is a row of the faces table, which is valid until the next is read.
type face struct {
	results.Row
	at     float64
	usable bool
	// values are NaN where they are null. Of a face that is not usable they are only the box.
	values        []float32
	probabilities codecs.Floats
	// landmarks is the index of that column, or 0 if it is not read.
	landmarks int
}

func (f *face) sighting() Sighting {
	sighting := Sighting{Frame: f.Int(faceFrame), Box: f.Box(faceBox)}
	if f.landmarks > 0 {
		sighting.Landmarks = slices.Clone(f.List(f.landmarks))
	}
	return sighting
}

func (g *gathering) readFaces() error {
	names, _ := g.valueColumns()
	columns := append([]string{"stream", "frame", "time", "pts", "track", "quality", "static"}, names...)
	values := make([]float32, len(names))
	f := &face{probabilities: values[faceProbabilities-faceBox:][:len(g.Run.Labels)]}
	if g.landmarks {
		f.landmarks = len(columns)
		columns = append(columns, "landmarks")
	}
	err := g.Scan("faces", columns, func(row results.Row) error {
		f.Row = row
		f.at = timeOf(row, faceTime, facePTS)
		f.usable = row.Known(faceProbabilities) && row.Float(faceQuality) >= codecs.GoodQuality
		f.values = values
		if !f.usable {
			f.values = values[:faceProbabilities-faceBox]
		}
		for i := range f.values {
			values[i] = float32(row.Float(faceBox + i))
			if values[i] == 0 && !row.Known(faceBox+i) {
				values[i] = nan
			}
		}
		if s := g.stream(row.Text(faceStream)); s != nil {
			g.addFace(s, f)
		} else {
			g.album.addFace(f)
		}
		return nil
	})
	for _, s := range g.streams {
		s.endScene(math.Inf(1))
	}
	return err
}

// scene is a frame with faces.
type scene struct {
	index   int64
	at, pts float64
	people  []*person
	usable  bool
}

func (g *gathering) addFace(s *stream, f *face) {
	if len(s.current.people) == 0 || s.current.index != f.Int(faceFrame) {
		s.endScene(f.at)
		s.current = scene{index: f.Int(faceFrame), at: f.at, pts: f.Float(facePTS), people: s.current.people[:0]}
		g.check()
	}
	p := g.personOf(s, f)
	p.add(f, g.limit)
	s.current.people = append(s.current.people, p)
	if !f.usable || f.Flag(faceStatic) || s.Withheld {
		return
	}
	s.Shares[f.probabilities.Top()]++
	s.series.add(f.at, f.probabilities, 1, g.limit)
	if !s.current.usable {
		s.current.usable = true
		s.Usable++
	}
}

// endScene ends the current frame, which lasts until the next with faces, or until a stop before that.
func (s *stream) endScene(next float64) {
	for len(s.stops) > 0 && s.stops[0] <= s.current.at {
		s.stops = s.stops[1:]
	}
	if len(s.stops) > 0 {
		next = min(next, s.stops[0])
	}
	end := max(min(next, s.End), s.current.at)
	s.series.endFrame(end)
	for _, p := range s.current.people {
		p.endFrame(s.current.at, end)
	}
}
