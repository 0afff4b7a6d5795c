// Package summary is the sink that counts what a run found, for the lines printed at its end.
package summary

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"mien/codecs"
)

// Tally counts the frames that are written to it, from one goroutine.
type Tally struct {
	Frames, Failed, Faces, People, Tracks, Episodes int

	labels      []string
	expressions []int
	withheld    bool
	streams     map[codecs.Token]*stream
}

// stream is what it takes to count the tracks and the people of an open stream once each.
type stream struct {
	// first and newest are the lowest and the highest track id so far. Ids rise as tracks appear.
	first, newest int64
	// newcomers has the open tracks that are counted as people, until they turn out to be someone else.
	newcomers map[int64]bool
	// earlier has the people who were first seen before a resumed run took over.
	earlier map[int64]bool
}

// New returns an empty tally for a model with these labels.
func New(labels []string) *Tally {
	return &Tally{labels: labels, expressions: make([]int, len(labels)), streams: map[codecs.Token]*stream{}}
}

// Write counts frames, which must be the next of their streams.
func (t *Tally) Write(frames []*codecs.Frame) error {
	for _, f := range frames {
		t.Episodes += len(f.Episodes)
		t.withheld = t.withheld || f.Withheld
		if !f.Analysed() {
			delete(t.streams, f.Stream)
			continue
		}
		t.Frames++
		t.Faces += len(f.Faces)
		if f.Failure != "" {
			t.Failed++
		}
		t.countPeople(f)
		for _, face := range f.Faces {
			if face.Usable() && len(face.Probabilities) == len(t.labels) {
				t.expressions[face.Probabilities.Top()]++
			}
		}
	}
	return nil
}

func (t *Tally) countPeople(f *codecs.Frame) {
	s := t.streams[f.Stream]
	if s == nil {
		s = &stream{first: math.MaxInt64, newcomers: map[int64]bool{}, earlier: map[int64]bool{}}
		t.streams[f.Stream] = s
	}
	before := s.newest
	for _, face := range f.Faces {
		if face.Track > before {
			t.Tracks++
			t.People++
			s.newcomers[face.Track] = true
			s.first = min(s.first, face.Track)
			s.newest = max(s.newest, face.Track)
		}
	}
	for _, face := range f.Faces {
		if !s.newcomers[face.Track] || face.Person == face.Track {
			continue
		}
		delete(s.newcomers, face.Track)
		if face.Person >= s.first || s.earlier[face.Person] {
			t.People--
		} else {
			s.earlier[face.Person] = true
		}
	}
	for _, track := range f.Tracks {
		delete(s.newcomers, track.ID)
	}
}

// Report describes a run that took so long and wrote to dir.
func (t *Tally) Report(elapsed time.Duration, dir string) string {
	var text strings.Builder
	line := func(name, format string, values ...any) {
		fmt.Fprintf(&text, "%-12s %s\n", name, fmt.Sprintf(format, values...))
	}
	line("frames", "%d", t.Frames)
	if t.Failed > 0 {
		line("failed", "%d (the error column of the frames table says why)", t.Failed)
	}
	if t.withheld {
		line("faces", "withheld: only the windows table has results")
	} else {
		line("faces", "%d", t.Faces)
		line("people", "%d", t.People)
		line("tracks", "%d", t.Tracks)
		line("episodes", "%d", t.Episodes)
	}

	order, read := make([]int, len(t.labels)), 0
	for i, count := range t.expressions {
		order[i], read = i, read+count
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(t.expressions[b], t.expressions[a]) })
	if read > 0 {
		line("expressions", "of %d usable faces", read)
		for _, i := range order {
			share := float64(t.expressions[i]) / float64(read)
			line("  "+t.labels[i], "%s", strings.TrimRight(fmt.Sprintf("%5.1f%% %s", 100*share, strings.Repeat("█", int(30*share+0.5))), " "))
		}
	}
	line("speed", "%.0f frames/s, %.2f s in all", float64(t.Frames)/elapsed.Seconds(), elapsed.Seconds())
	line("output", "%s", dir)
	return text.String()
}
