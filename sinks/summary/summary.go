// Package summary is the sink that counts what a run found, for the lines printed at its end.
package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mien/codecs"
)

// Tally counts the frames that are written to it, from one goroutine.
type Tally struct {
	Frames, Failed, Faces, Tracks, Episodes int

	labels      []string
	expressions []int
	withheld    bool
	// newest has the highest track id of each open stream. Ids rise as tracks appear.
	newest map[codecs.Token]int64
}

// New returns an empty tally for a model with these labels.
func New(labels []string) *Tally {
	return &Tally{labels: labels, expressions: make([]int, len(labels)), newest: map[codecs.Token]int64{}}
}

// Write counts frames, which must be the next of their streams.
func (t *Tally) Write(frames []*codecs.Frame) error {
	for _, f := range frames {
		t.Episodes += len(f.Episodes)
		t.withheld = t.withheld || f.Withheld
		if !f.Analysed() {
			delete(t.newest, f.Stream)
			continue
		}
		t.Frames++
		t.Faces += len(f.Faces)
		if f.Failure != "" {
			t.Failed++
		}
		before := t.newest[f.Stream]
		for _, face := range f.Faces {
			if face.Track > before {
				t.Tracks++
				t.newest[f.Stream] = max(t.newest[f.Stream], face.Track)
			}
			if face.Usable() && len(face.Probabilities) == len(t.labels) {
				t.expressions[face.Probabilities.Top()]++
			}
		}
	}
	return nil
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
