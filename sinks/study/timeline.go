package study

import (
	"math"
	"slices"
)

// timeline sums a participant's values over time, between the moments at which a trial or a baseline
// starts or ends.
type timeline struct {
	cuts []float64
	// sums has, for the stretch that starts at each cut, its usable seconds and then each value times them.
	sums [][]float64
	// pending is the face that stands for the current frame: the largest.
	pending sample
	// seen has the first and the last pts of each track that was theirs.
	seen     map[int64][2]float64
	episodes []episode
}

type sample struct {
	from, to, area float64
	usable         bool
	values         []float64
}

type episode struct {
	label string
	start float64
}

func newTimeline(trials []trial, baseline float64, values int) timeline {
	t := timeline{cuts: []float64{math.Inf(-1), math.Inf(1)}, seen: map[int64][2]float64{}, pending: sample{values: make([]float64, values)}}
	for _, trial := range trials {
		t.cuts = append(t.cuts, trial.onset-baseline, trial.onset, trial.offset)
	}
	slices.Sort(t.cuts)
	t.cuts = slices.Compact(t.cuts)
	for range t.cuts {
		t.sums = append(t.sums, make([]float64, 1+values))
	}
	return t
}

// add takes a face. It copies the values.
func (t *timeline) add(track int64, s sample) {
	span, known := t.seen[track]
	if span[1] = s.to; !known {
		span[0] = s.from
	}
	t.seen[track] = span
	if s.from != t.pending.from {
		t.settle()
	}
	if s.area >= t.pending.area {
		s.values = append(t.pending.values[:0], s.values...)
		t.pending = s
	}
}

// settle shares the pending face out among the stretches that its frame spans.
func (t *timeline) settle() {
	s := t.pending
	t.pending.usable, t.pending.area = false, 0
	i, _ := slices.BinarySearch(t.cuts, s.from)
	for i--; s.usable && t.cuts[i] < s.to; i++ {
		seconds := min(s.to, t.cuts[i+1]) - max(s.from, t.cuts[i])
		t.sums[i][0] += seconds
		for j, v := range s.values {
			t.sums[i][1+j] += seconds * v
		}
	}
}

// means returns the usable seconds between two cuts, and the mean of each value over them, or NaN.
func (t *timeline) means(from, to float64) (seconds float64, means []float64) {
	total := make([]float64, len(t.sums[0]))
	for i, _ := slices.BinarySearch(t.cuts, from); t.cuts[i] < to; i++ {
		for j, sum := range t.sums[i] {
			total[j] += sum
		}
	}
	for _, sum := range total[1:] {
		means = append(means, sum/total[0])
	}
	return total[0], means
}
