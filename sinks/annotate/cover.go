package annotate

import (
	"cmp"
	"slices"

	"mien/codecs"
)

const (
	// reach is the seconds for which a face stays hidden before its first sighting and after its last.
	reach = 0.3
	// margin is the room around a face's box, as a share of its size. It holds the hair, ears and chin.
	margin = 0.4
)

// sighting is a face's box at a moment.
type sighting struct {
	pts float64
	box codecs.Box
}

// track is the sightings of one face, in order of time. It is never empty.
type track []sighting

func (t track) last() sighting { return t[len(t)-1] }

// at returns a box that holds the face. Between two sightings it holds both. Beyond the first or the
// last, it also holds the place that the face's motion leads to.
func (t track) at(pts float64) codecs.Box {
	const span = 3 // sightings over which motion is measured
	last := len(t) - 1
	i, exact := slices.BinarySearchFunc(t, pts, func(s sighting, pts float64) int { return cmp.Compare(s.pts, pts) })
	switch {
	case exact:
		return around(t[i].box)
	case i == 0:
		return around(t[0].box, onward(t[min(span, last)], t[0], pts))
	case i > last:
		return around(t[last].box, onward(t[max(last-span, 0)], t[last], pts))
	}
	return around(t[i-1].box, t[i].box)
}

// onward returns where a box that went from one sighting to another is at a time beyond that. The motion
// is carried on for no longer than it was seen, twice over: a box's jitter must not send it across the frame.
func onward(from, to sighting, pts float64) codecs.Box {
	if from.pts == to.pts {
		return to.box
	}
	times := min((pts-to.pts)/(to.pts-from.pts), 2)
	start, end := from.box.Centre(), to.box.Centre()
	return codecs.Shift(times*(end.X-start.X), times*(end.Y-start.Y)).Cover(to.box)
}

// around returns the box that holds all the boxes, each with its margin.
func around(boxes ...codecs.Box) codecs.Box {
	var corners []codecs.Point
	for _, b := range boxes {
		room := margin * max(b.W, b.H)
		corners = append(corners, codecs.Point{X: b.X - room, Y: b.Y - room})
		corners = append(corners, codecs.Point{X: b.X + b.W + room, Y: b.Y + b.H + room})
	}
	return codecs.Bounds(corners...)
}

// covers knows where faces may be at any moment. It is asked in order of time.
type covers struct {
	// waiting has each track, in order of its start, until the track is current.
	waiting, current []track
}

func newCovers(tracks []track) *covers {
	slices.SortStableFunc(tracks, func(a, b track) int { return cmp.Compare(a[0].pts, b[0].pts) })
	return &covers{waiting: tracks}
}

// at returns the boxes to hide.
func (c *covers) at(pts float64) (boxes []codecs.Box) {
	for len(c.waiting) > 0 && c.waiting[0][0].pts-reach <= pts {
		c.current = append(c.current, c.waiting[0])
		c.waiting = c.waiting[1:]
	}
	c.current = slices.DeleteFunc(c.current, func(t track) bool { return t.last().pts+reach < pts })
	for _, t := range c.current {
		boxes = append(boxes, t.at(pts))
	}
	return boxes
}
