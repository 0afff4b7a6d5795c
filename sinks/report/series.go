package report

import (
	"math"

	"mien/codecs"
)

// finest is the seconds in a bin of a series that has not been coarsened.
const finest = 1.0 / 32

// series has the sums of some values in bins of time. Its bins widen so that their number stays bounded.
type series struct {
	// size is the values in a bin, of which the first counts its rows.
	size         int
	start, width float64
	sums         []float32
}

func (s *series) bins() int { return len(s.sums) / s.size }

// bin returns that of a time, after making sure that there are no more than limit.
func (s *series) bin(pts float64, limit int) []float32 {
	if s.width == 0 {
		s.start, s.width = pts, finest
	}
	for (pts-s.start)/s.width >= float64(limit) {
		s.coarsen()
	}
	i := int(max(pts-s.start, 0) / s.width)
	if missing := (i+1)*s.size - len(s.sums); missing > 0 {
		s.sums = append(s.sums, make([]float32, missing)...)
	}
	return s.sums[i*s.size:][:s.size]
}

// coarsen joins the bins in pairs.
func (s *series) coarsen() {
	joined := make([]float32, (s.bins()+1)/2*s.size)
	for i, v := range s.sums {
		joined[i/s.size/2*s.size+i%s.size] += v
	}
	s.sums, s.width = joined, 2*s.width
}

func (s *series) shrink(limit int) {
	for s.bins() > limit {
		s.coarsen()
	}
}

// packed is a series for the page: each bin has a byte for each of its means, or unknown.
type packed struct {
	Start float64 `json:"start"`
	Width float64 `json:"width"`
	Bytes []byte  `json:"bytes"`
}

const unknown = 255

// pack makes the bins at least as wide as the gap between frames, so that only real gaps stay empty.
// means turns a bin into values from 0 to 1, or NaN.
func (s *series) pack(gap float64, means func(bin []float32) []float32) packed {
	for s.width < gap*1.01 && s.bins() > 1 {
		s.coarsen()
	}
	p := packed{Start: s.start, Width: s.width, Bytes: []byte{}}
	for i := range s.bins() {
		for _, v := range means(s.sums[i*s.size:][:s.size]) {
			if math.IsNaN(float64(v)) {
				p.Bytes = append(p.Bytes, unknown)
			} else {
				p.Bytes = append(p.Bytes, byte(250*min(max(v, 0), 1)+0.5))
			}
		}
	}
	return p
}

// over divides sums by their count.
func over(count float32, sums ...float32) (means []float32) {
	for _, v := range sums {
		means = append(means, v/count)
	}
	return means
}

// A person's bin has its count, and then the probabilities, the action units and three angles.
func personSize(labels int) int { return 1 + labels + len(codecs.Units) + 3 }

// The values in a stream's bin, before its probabilities.
const (
	binFrames = iota
	binUsable
	binRead
	binProbabilities
)
