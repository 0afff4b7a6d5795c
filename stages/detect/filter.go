package detect

import (
	"cmp"

	"mien/codecs"
	"mien/models/face"
)

// tiniest is in pixels. A small picture is not enlarged in search of smaller faces.
const tiniest = 10

// Filter narrows down which faces count, and for how long.
type Filter struct {
	// MinFace is the side of the smallest face, in pixels. 0 takes all that the default search finds.
	MinFace float64
	Zones   Zones
	// Remember is the seconds for which a person who has left is known again. It may be 0, or infinite.
	Remember float64
}

// Smallest returns the side of the smallest face that is searched for in a frame.
func (s Filter) Smallest(f *codecs.Frame) float64 {
	return cmp.Or(s.MinFace, smallestIn(farPass, f))
}

// smallestIn returns the side of the smallest face that a pass over a frame looks for.
func smallestIn(pass float64, f *codecs.Frame) float64 {
	return max(longSide(f)*face.Smallest/pass, tiniest)
}

// allows reports whether the face in a box gets a row.
func (s Filter) allows(box codecs.Box, f *codecs.Frame) bool {
	return max(box.W, box.H) >= s.MinFace && s.Zones.allow(box.Centre(), f)
}

// rejects returns why a face that has no row lacks one, or "" if the filter is not why.
func (s Filter) rejects(box codecs.Box, f *codecs.Frame) codecs.Rejection {
	switch {
	case !s.Zones.allow(box.Centre(), f):
		return codecs.ForZone
	case max(box.W, box.H) < s.Smallest(f):
		return codecs.ForSize
	}
	return ""
}

// Scene returns a frame's size and what the filter makes of it, with no faces yet.
func (s Filter) Scene(f *codecs.Frame) codecs.Scene {
	return codecs.Scene{Width: f.Width, Height: f.Height, Smallest: s.Smallest(f), Zones: s.Zones.Outlines()}
}

func whole(f *codecs.Frame) codecs.Box { return codecs.Box{W: float64(f.Width), H: float64(f.Height)} }

// inside reports whether enough of a face is in the frame to go on with it.
func inside(box codecs.Box, f *codecs.Frame) bool {
	return box.Intersect(whole(f)).Area() > 0.25*min(box.Area(), whole(f).Area())
}
