package detect

import (
	"cmp"

	"mien/codecs"
	"mien/models/face"
)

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
	const tiny = 10 // pixels; a small picture is not enlarged in search of smaller faces
	return cmp.Or(s.MinFace, max(float64(max(f.Width, f.Height))*face.Smallest/farPass, tiny))
}

// allows reports whether the face in a box gets a row.
func (s Filter) allows(box codecs.Box, f *codecs.Frame) bool {
	return max(box.W, box.H) >= s.MinFace && s.Zones.allow(box.Centre(), f)
}

func whole(f *codecs.Frame) codecs.Box { return codecs.Box{W: float64(f.Width), H: float64(f.Height)} }

// inside reports whether enough of a face is in the frame to go on with it.
func inside(box codecs.Box, f *codecs.Frame) bool {
	return box.Intersect(whole(f)).Area() > 0.25*min(box.Area(), whole(f).Area())
}
