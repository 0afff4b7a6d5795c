package study

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mien/codecs/sheet"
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
}

type recordings map[string]*recording

func readRecordings(folder *results.Folder) (recordings, error) {
	all := recordings{}
	err := folder.Scan("frames", []string{"stream", "frame", "pts", "time", "faces", "error"}, func(row results.Row) error {
		r := all[row.Text(0)]
		if r == nil {
			r = &recording{name: strings.Clone(row.Text(0)), camera: row.Known(3), tracks: map[int64]*track{}}
			all[r.name] = r
		}
		if r.frames, r.pts = append(r.frames, row.Int(1)), append(r.pts, row.Float(2)); !row.Known(4) && !row.Known(5) {
			return fmt.Errorf("%s holds only aggregates, and so nothing about a participant; read its windows table", folder.Dir)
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

// span returns the time for which a frame is shown: up to the next, but not across a camera's outage.
func (r *recording) span(frame int64) (from, to float64) {
	i, _ := slices.BinarySearch(r.frames, frame)
	i = min(i, len(r.pts)-1)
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

// names finds things by what a sheet calls them: a whole name, or the end of a path, with or without
// its extension.
type names[T comparable] struct {
	exact map[string][]T
	loose map[string][]T
}

func newNames[T comparable]() names[T] { return names[T]{map[string][]T{}, map[string][]T{}} }

func (n names[T]) add(name string, thing T) {
	n.exact[name] = append(n.exact[name], thing)
	for rest, more := sheet.Key(name), true; more; _, rest, more = strings.Cut(rest, "/") {
		for _, key := range []string{rest, strings.TrimSuffix(rest, path.Ext(rest))} {
			if !slices.Contains(n.loose[key], thing) {
				n.loose[key] = append(n.loose[key], thing)
			}
		}
	}
}

// find returns all that have a name. Its error says that there is none, or that the name fits several others.
func (n names[T]) find(kind, name string, nameOf func(T) string) ([]T, error) {
	if found := n.exact[name]; found != nil {
		return found, nil
	}
	found := n.loose[strings.TrimPrefix(sheet.Key(strings.ReplaceAll(name, `\`, "/")), "./")]
	if len(found) == 0 {
		known := slices.Sorted(maps.Keys(n.exact))
		return nil, fmt.Errorf("no %s is named %q; there are %d, such as %q", kind, name, len(known), known[:min(len(known), 3)])
	}
	for _, other := range found {
		if nameOf(other) != nameOf(found[0]) {
			return nil, fmt.Errorf("%q could be the %s %q or %q; write more of its name", name, kind, nameOf(found[0]), nameOf(other))
		}
	}
	return found, nil
}

func (all recordings) finder() func(name string) (*recording, error) {
	known := newNames[*recording]()
	for _, r := range all.sorted() {
		known.add(r.name, r)
	}
	return func(name string) (*recording, error) {
		found, err := known.find("recording", name, func(r *recording) string { return r.name })
		if err != nil {
			return nil, err
		}
		return found[0], nil
	}
}
