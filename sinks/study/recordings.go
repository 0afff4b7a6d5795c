package study

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"mien/sinks/results"
)

// recording is a stream, with the times of its frames.
type recording struct {
	name   string
	frames []int64
	pts    []float64
	camera bool
	// usual is the median time between frames.
	usual        float64
	tracks       map[int64]*track
	people       []*person
	participants []*participant
	// owners has the participant of each track that has one, and regional those who have a region.
	owners   map[int64]*participant
	regional []*participant
	// clockOffset is what the clock of the events showed at the first frame, or NaN if no sheet tells it.
	clockOffset float64
}

func newRecording(name string, camera bool) *recording {
	return &recording{
		name:        name,
		camera:      camera,
		tracks:      map[int64]*track{},
		owners:      map[int64]*participant{},
		clockOffset: math.NaN(),
	}
}

type recordings map[string]*recording

func readRecordings(folder *results.Folder) (recordings, error) {
	all := recordings{}
	err := folder.Scan("frames", []string{"stream", "frame", "pts", "time", "faces", "error"}, func(row results.Row) error {
		r := all[row.Text(0)]
		if r == nil {
			r = newRecording(strings.Clone(row.Text(0)), row.Known(3))
			all[r.name] = r
		}
		r.frames = append(r.frames, row.Int(1))
		r.pts = append(r.pts, row.Float(2))
		if !row.Known(4) && !row.Known(5) {
			return fmt.Errorf("%s holds only aggregates, and so nothing about a participant; use --every, or read its windows table",
				folder.Dir)
		}
		return nil
	})
	for _, r := range all {
		var steps []float64
		for i, pts := range r.pts[1:] {
			steps = append(steps, pts-r.pts[i])
		}
		if slices.Sort(steps); len(steps) > 0 {
			r.usual = steps[len(steps)/2]
		}
	}
	return all, err
}

// placeOf returns where a frame is among the recording's.
func (r *recording) placeOf(frame int64) int {
	i, _ := slices.BinarySearch(r.frames, frame)
	return min(i, len(r.frames)-1)
}

// span returns the time for which a frame is shown: up to the next, but not across a camera's outage.
func (r *recording) span(frame int64) (from, to float64) {
	i := r.placeOf(frame)
	if from = r.pts[i]; i+1 < len(r.pts) && (!r.camera || r.pts[i+1]-from < 3*r.usual) {
		return from, r.pts[i+1]
	}
	return from, r.end(from)
}

// end returns when a last frame ends. A photo counts as one second.
func (r *recording) end(pts float64) float64 { return pts + cmp.Or(r.usual, 1) }

func (r *recording) length() float64 { return r.end(r.pts[len(r.pts)-1]) }

func (all recordings) sorted() []*recording {
	return slices.SortedFunc(maps.Values(all), func(a, b *recording) int { return strings.Compare(a.name, b.name) })
}
