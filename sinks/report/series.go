package report

import (
	"encoding/binary"
	"math"
)

// finest is the width in seconds of the bins of a series that has been coarsened once.
const finest = 1.0 / 32

var nan = float32(math.NaN())

// series has some values over time. At first each frame has a bin of its own. Coarsening joins the frames of
// each stretch of some width, so that the number of bins stays bounded. Where there is no frame there is no bin.
type series struct {
	// size is the number of values.
	size  int
	width float64
	bins  []bin
	// means has size of them for each bin.
	means []mean
}

// bin lasts from the start of its first frame to the end of its last.
type bin struct {
	from, to float64
	frames   int
}

type mean struct{ sum, weight float32 }

// add takes values at a time, which are NaN where unknown. It keeps to a limit of bins.
func (s *series) add(at float64, values []float32, weight float32, limit int) {
	if !s.inLastBin(at) {
		s.open(at, limit)
	}
	// The values of a frame's further faces come before the frame is given its end.
	if last := &s.bins[len(s.bins)-1]; last.to != math.Inf(1) {
		last.frames++
		last.to = math.Inf(1)
	}
	means := s.means[len(s.means)-s.size:][:len(values)]
	for i, v := range values {
		if v == v { // It is not NaN.
			means[i].sum += weight * v
			means[i].weight += weight
		}
	}
}

// open makes sure that the last bin is that of a time.
func (s *series) open(at float64, limit int) {
	for len(s.bins) >= limit {
		s.coarsen()
	}
	if s.inLastBin(at) {
		return
	}
	if len(s.bins) == cap(s.bins) { // Left to itself, append would copy the means many more times.
		s.reserve(min(2*len(s.bins)+8, limit))
	}
	s.bins = append(s.bins, bin{from: at})
	s.means = append(s.means, make([]mean, s.size)...)
}

// reserve leaves room for just so many bins.
func (s *series) reserve(bins int) {
	s.bins = append(make([]bin, 0, bins), s.bins...)
	s.means = append(make([]mean, 0, bins*s.size), s.means...)
}

// endFrame says when the frame that was last added ends. It does nothing if that frame has ended.
func (s *series) endFrame(at float64) {
	if n := len(s.bins); n > 0 && s.bins[n-1].to == math.Inf(1) {
		s.bins[n-1].to = at
	}
}

func (s *series) inLastBin(at float64) bool {
	return len(s.bins) > 0 && s.joins(s.bins[len(s.bins)-1].from, at)
}

// joins reports whether a time belongs to the bin that starts at from. A clock that was set back opens no bin.
func (s *series) joins(from, at float64) bool {
	return at <= from || s.width > 0 && math.Floor(at/s.width) == math.Floor(from/s.width)
}

// shrink coarsens the series until it has no more bins than a limit, and frees the room for more.
func (s *series) shrink(limit int) {
	for len(s.bins) > limit {
		s.coarsen()
	}
	if cap(s.bins) > limit {
		s.reserve(limit)
	}
}

// coarsen doubles the width.
func (s *series) coarsen() {
	s.width = max(2*s.width, finest)
	bins, means := s.bins[:0], s.means[:0]
	for i, b := range s.bins {
		own := s.means[i*s.size:][:s.size]
		if len(bins) == 0 || !s.joins(bins[len(bins)-1].from, b.from) {
			bins = append(bins, b)
			means = append(means, own...)
			continue
		}
		bins[len(bins)-1].to = b.to
		bins[len(bins)-1].frames += b.frames
		joined := means[len(means)-s.size:]
		for j, m := range own {
			joined[j].sum += m.sum
			joined[j].weight += m.weight
		}
	}
	s.bins, s.means = bins, means
}

// unknown stands for NaN in a packed series.
const unknown = -999

// pack writes a series as series.js reads it. A bin is a row of whole numbers: its start and its end in
// milliseconds, its frames, and each mean times its scale. Each is a varint of its change since the row before.
func (s *series) pack(scales []float32) []byte {
	packed := []byte{}
	previous := make([]int64, 3+s.size)
	put := func(column int, v float64) {
		n := int64(unknown)
		if !math.IsNaN(v) {
			n = int64(math.Round(v))
		}
		packed = binary.AppendVarint(packed, n-previous[column])
		previous[column] = n
	}
	for i, b := range s.bins {
		put(0, 1000*b.from)
		put(1, 1000*b.to)
		put(2, float64(b.frames))
		for j, m := range s.means[i*s.size:][:s.size] {
			put(3+j, float64(scales[j])*float64(m.sum/m.weight))
		}
	}
	return packed
}
