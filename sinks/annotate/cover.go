package annotate

import (
	"cmp"
	"slices"

	"mien/codecs"
)

// sighting is a track's box at a moment.
type sighting struct {
	pts float64
	box codecs.Box
}

// covers knows where faces may be at any moment, analysed or not. It is asked in order of time.
type covers struct {
	// waiting has each track's sightings, by its start, until it is current.
	waiting, current [][]sighting
	// reach is how long before its first sighting and after its last a face may have been in view.
	reach float64
}

// newCovers takes the longest time between two analysed frames.
func newCovers(tracks [][]sighting, step float64) *covers {
	const search = 0.5 // seconds in which a face that enters is found
	slices.SortFunc(tracks, func(a, b []sighting) int { return cmp.Compare(a[0].pts, b[0].pts) })
	return &covers{waiting: tracks, reach: search + step}
}

// at returns boxes that hold each face with its hair and chin. Between two sightings a box holds both;
// beyond the first or the last it holds where the face's motion there leads.
func (c *covers) at(pts float64) (boxes []codecs.Box) {
	for len(c.waiting) > 0 && c.waiting[0][0].pts-c.reach <= pts {
		c.current, c.waiting = append(c.current, c.waiting[0]), c.waiting[1:]
	}
	c.current = slices.DeleteFunc(c.current, func(track []sighting) bool { return track[len(track)-1].pts+c.reach < pts })
	for _, track := range c.current {
		i, exact := slices.BinarySearchFunc(track, pts, func(s sighting, pts float64) int { return cmp.Compare(s.pts, pts) })
		const span = 5 // sightings over which motion is measured
		switch last := len(track) - 1; {
		case exact:
			boxes = append(boxes, around(track[i].box))
		case i == 0:
			boxes = append(boxes, around(track[0].box, onward(track[min(span, last)], track[0], pts)))
		case i > last:
			boxes = append(boxes, around(track[last].box, onward(track[max(last-span, 0)], track[last], pts)))
		default:
			boxes = append(boxes, around(track[i-1].box, track[i].box))
		}
	}
	return boxes
}

// onward returns where a box that went from one sighting to another is at a time beyond that.
func onward(from, to sighting, pts float64) codecs.Box {
	if from.pts == to.pts {
		return to.box
	}
	k, a, b := (pts-to.pts)/(to.pts-from.pts), from.box.Centre(), to.box.Centre()
	return codecs.Shift(k*(b.X-a.X), k*(b.Y-a.Y)).Cover(to.box)
}

func around(boxes ...codecs.Box) codecs.Box {
	var corners []codecs.Point
	for _, b := range boxes {
		margin := 0.3 * max(b.W, b.H)
		corners = append(corners, codecs.Point{X: b.X - margin, Y: b.Y - margin}, codecs.Point{X: b.X + b.W + margin, Y: b.Y + b.H + margin})
	}
	return codecs.Bounds(corners...)
}
