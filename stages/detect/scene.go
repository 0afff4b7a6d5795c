package detect

import (
	"image"

	"mien/codecs"
)

// change is how a frame differs from the one before.
type change int

const (
	// gradual is motion, or a change of light.
	gradual change = iota
	// sudden leaves much of the picture as it was: a cut within one studio, or something that
	// covers or uncovers a part.
	sudden
	// total is a cut to another scene, or the first frame.
	total
)

// scene tells a cut from motion: a cut changes the picture far more than the frames before it did.
type scene struct {
	view
	width, height int
}

// advance takes the next frame.
func (s *scene) advance(f *codecs.Frame) change {
	// In filmed scenes the jump is 0.05 at most. Across a cut between two portraits in one studio it is 0.2 or more.
	const cut = 0.12
	if s.width != f.Width || s.height != f.Height {
		*s = scene{width: f.Width, height: f.Height}
	}
	switch jump := s.jump(shrink(f.Picture.Y), f.PTS); {
	case s.before == nil:
		return total
	case jump < cut:
		return gradual
	case s.changed(grid) < 0.7:
		return sudden
	}
	return total
}

// replaced reports whether a box of the current frame f shows something else than in the frame before.
func (s *scene) replaced(box codecs.Box, f *codecs.Frame) bool {
	b := toCells(f.Picture).Cover(box)
	return s.changed(image.Rect(int(b.X), int(b.Y), int(b.X+b.W)+1, int(b.Y+b.H)+1).Intersect(grid)) > 0.25
}

// toCells maps a point of the upright frame to the picture's thumbnail.
func toCells(p *codecs.Picture) codecs.Affine {
	return p.ToStored.Then(codecs.Scaling(cells/float64(p.Y.Width), cells/float64(p.Y.Height)))
}
