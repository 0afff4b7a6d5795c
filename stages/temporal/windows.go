package temporal

import (
	"math"
	"slices"

	"mien/codecs"
)

// window gathers the faces of a stretch of time. It keeps each frame's until it closes, because only
// then is it known which faces were static.
type window struct {
	open       bool
	start, end float64
	time       int64
	// groups has what each set of tracks showed while they were in view together.
	groups []group
	static map[int64]bool
}

type group struct {
	tracks []int64
	frames int
	// sums has the probabilities of each track in turn.
	sums []float64
}

// add takes a frame, and first gives it the window that it closes, if it does.
func (w *window) add(f *codecs.Frame, settings *Settings) {
	started := w.open
	if w.open && (f.End != nil || f.PTS >= w.end) {
		if f.End != nil {
			w.end = min(w.end, f.PTS)
		}
		f.Window, w.open = w.close(settings), false
	}
	if f.End != nil {
		return
	}
	if !w.open {
		start := math.Floor(f.PTS/settings.Window) * settings.Window
		*w = window{open: true, start: start, end: start + settings.Window, time: f.Time, static: map[int64]bool{}}
		if !started { // An epoch may start within a window.
			w.start = f.PTS
		}
	}

	var tracks []int64
	var values []float32
	for _, face := range f.Faces {
		if w.static[face.Track] = face.Static; len(face.Probabilities) == len(settings.Labels) {
			tracks, values = append(tracks, face.Track), append(values, face.Probabilities...)
		}
	}
	i := slices.IndexFunc(w.groups, func(g group) bool { return slices.Equal(g.tracks, tracks) })
	if i < 0 {
		i, w.groups = len(w.groups), append(w.groups, group{tracks: tracks, sums: make([]float64, len(values))})
	}
	w.groups[i].frames++
	for j, v := range values {
		w.groups[i].sums[j] += float64(v)
	}
}

// close returns the window's row, or nil if too few people were ever in view together. One person can
// have several tracks, but not at once.
func (w *window) close(settings *Settings) *codecs.Window {
	labels, faces, tracks := len(settings.Labels), 0, map[int64]bool{}
	sums := make([]float64, labels)
	for _, g := range w.groups {
		people := slices.DeleteFunc(slices.Clone(g.tracks), func(id int64) bool { return w.static[id] })
		if len(people) < settings.MinPeople {
			continue
		}
		for _, id := range people {
			tracks[id], faces = true, faces+g.frames
			for j, sum := range g.sums[slices.Index(g.tracks, id)*labels:][:labels] {
				sums[j] += sum
			}
		}
	}
	if faces == 0 && settings.MinPeople > 0 {
		return nil
	}
	row := &codecs.Window{Start: w.start, End: w.end, Time: w.time, Tracks: len(tracks)}
	for _, sum := range sums[:min(faces, 1)*labels] {
		row.Means = append(row.Means, float32(sum/float64(faces)))
	}
	return row
}
