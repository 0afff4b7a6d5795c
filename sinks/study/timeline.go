package study

import (
	"cmp"
	"math"
	"slices"
)

// timeline sums a participant's values over time, between the moments at which a trial, a baseline or a bin
// starts or ends.
type timeline struct {
	cuts []float64
	// tallies has one for the stretch that starts at each cut, which is nil until it has a usable face.
	tallies []*tally
	// pending is the face that stands for the current frame: the largest.
	pending sample
	// eyesShut is set if they were in the last usable face.
	eyesShut bool
	// seen has the first and the last pts of each track that was theirs.
	seen map[int64][2]float64
	// episodes are in order of their start, once all are read.
	episodes []episode
}

// sample is a face, which is shown for a time.
type sample struct {
	from, to, area float64
	usable         bool
	// values follow the study's measures, and are NaN where they are not known.
	values []float64
	// expression is the index of its smoothed label, or -1.
	expression int
}

type episode struct {
	label string
	start float64
}

// tally sums up the usable faces of a stretch of time.
type tally struct {
	seconds float64
	// sums has each measure times its seconds, and known has those seconds.
	sums, known []float64
	labels      []labelTally
}

// labelTally has the seconds in an expression, and its highest probability with the pts of that.
type labelTally struct{ seconds, peak, peakAt float64 }

func (m *measures) newTally() *tally {
	t := &tally{sums: make([]float64, len(m.names)), known: make([]float64, len(m.names)), labels: make([]labelTally, len(m.labels))}
	for i := range t.labels {
		t.labels[i].peak = math.Inf(-1)
	}
	return t
}

// add takes the part of a sample from one pts to another.
func (t *tally) add(s sample, from, to float64) {
	seconds := to - from
	t.seconds += seconds
	for i, v := range s.values {
		if !math.IsNaN(v) {
			t.sums[i] += seconds * v
			t.known[i] += seconds
		}
	}
	if s.expression >= 0 {
		t.labels[s.expression].seconds += seconds
	}
	for i := range t.labels {
		t.labels[i].offer(s.values[i], from)
	}
}

// offer keeps the first of the highest values.
func (l *labelTally) offer(probability, pts float64) {
	if probability > l.peak {
		l.peak = probability
		l.peakAt = pts
	}
}

// absorb adds a later stretch.
func (t *tally) absorb(later *tally) {
	t.seconds += later.seconds
	for i := range t.sums {
		t.sums[i] += later.sums[i]
		t.known[i] += later.known[i]
	}
	for i, label := range later.labels {
		t.labels[i].seconds += label.seconds
		t.labels[i].offer(label.peak, label.peakAt)
	}
}

// mean returns that of a measure over the time in which it was known, or NaN.
func (t *tally) mean(measure int) float64 { return t.sums[measure] / t.known[measure] }

// onGrid rounds a time to the microsecond, as pts is. A cut at 0.1+0.2 then falls on the frame at 0.3.
func onGrid(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }

func newTimeline(cuts []float64) timeline {
	for i := range cuts {
		cuts[i] = onGrid(cuts[i])
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	return timeline{cuts: cuts, tallies: make([]*tally, len(cuts)), seen: map[int64][2]float64{}}
}

// add takes a face. It copies the values.
func (t *timeline) add(track int64, s sample, m *measures) {
	span, known := t.seen[track]
	if !known {
		span[0] = s.from
	}
	span[1] = s.to
	t.seen[track] = span
	if s.from != t.pending.from {
		t.settle(m)
	}
	if s.area >= t.pending.area {
		s.values = append(t.pending.values[:0], s.values...)
		t.pending = s
	}
}

// settle shares the pending face out among the stretches that its frame spans.
func (t *timeline) settle(m *measures) {
	s := t.pending
	t.pending.usable = false
	t.pending.area = 0
	if !s.usable {
		return
	}
	t.eyesShut = m.countBlink(s, t.eyesShut)
	after, _ := slices.BinarySearch(t.cuts, s.from)
	for i := max(after-1, 0); i+1 < len(t.cuts) && t.cuts[i] < s.to; i++ {
		from, to := max(s.from, t.cuts[i]), onGrid(min(s.to, t.cuts[i+1]))
		if from >= to {
			continue
		}
		if t.tallies[i] == nil {
			t.tallies[i] = m.newTally()
		}
		t.tallies[i].add(s, from, to)
	}
}

// between sums up the time between two cuts.
func (t *timeline) between(from, to float64, m *measures) *tally {
	total := m.newTally()
	first, _ := slices.BinarySearch(t.cuts, onGrid(from))
	last, _ := slices.BinarySearch(t.cuts, onGrid(to))
	for _, stretch := range t.tallies[first:last] {
		if stretch != nil {
			total.absorb(stretch)
		}
	}
	return total
}

// episodesIn returns those that start from one pts up to another.
func (t *timeline) episodesIn(from, to float64) []episode {
	place := func(pts float64) int {
		i, _ := slices.BinarySearchFunc(t.episodes, pts, func(e episode, pts float64) int { return cmp.Compare(e.start, pts) })
		return i
	}
	return t.episodes[place(from):place(to)]
}
