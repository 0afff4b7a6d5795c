package detect

import (
	"image"
	"math"

	"mien/codecs"
)

const cells = 32

var grid = image.Rect(0, 0, cells, cells)

// thumbnail is the luma of a stored picture, on a coarse grid.
type thumbnail [cells][cells]float32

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
	before, now   *thumbnail
	pts           float64
	width, height int
	// motion is the recent difference from frame to frame.
	motion float64
}

// advance takes the next frame.
func (s *scene) advance(f *codecs.Frame) change {
	last := *s
	*s = scene{before: last.now, now: shrink(f.Picture.Y), pts: f.PTS, width: f.Width, height: f.Height}
	if s.width != last.width || s.height != last.height {
		return total
	}
	// In filmed scenes the difference exceeds three times the motion by 0.05 at most. Across a cut
	// between two portraits in one studio it is 0.2 or more.
	d := s.difference()
	s.motion = max(d, last.motion/2)
	switch {
	case d < 0.12+0.3*(s.pts-last.pts)+3*last.motion:
		return gradual
	case s.changed(grid) < 0.7:
		return sudden
	}
	return total
}

// replaced reports whether a box of the current frame f shows something else than in the frame before.
func (s *scene) replaced(box codecs.Box, f *codecs.Frame) bool {
	luma := f.Picture.Y
	b := f.Picture.ToStored.Then(codecs.Scaling(cells/float64(luma.Width), cells/float64(luma.Height))).Cover(box)
	return s.changed(image.Rect(int(b.X), int(b.Y), int(b.X+b.W)+1, int(b.Y+b.H)+1).Intersect(grid)) > 0.25
}

// changed returns the share of a part's cells that are visibly lighter or darker than before.
func (s *scene) changed(part image.Rectangle) float64 {
	const visible = 8 // grey levels
	return s.mean(part, func(a, b float64) float64 { return math.Floor(min(math.Abs(a-b)/visible, 1)) })
}

// difference is the mean distance between the two thumbnails, each in units of its own contrast
// about its own mean, so that a change of light counts for little.
func (s *scene) difference() float64 {
	const floor = 8 // grey levels; keeps the noise of a blank picture from counting
	levelA := s.mean(grid, func(a, _ float64) float64 { return a })
	levelB := s.mean(grid, func(_, b float64) float64 { return b })
	contrastA := floor + s.mean(grid, func(a, _ float64) float64 { return math.Abs(a - levelA) })
	contrastB := floor + s.mean(grid, func(_, b float64) float64 { return math.Abs(b - levelB) })
	return s.mean(grid, func(a, b float64) float64 { return math.Abs((a-levelA)/contrastA - (b-levelB)/contrastB) })
}

// mean averages a function of each cell's values before and now.
func (s *scene) mean(part image.Rectangle, value func(before, now float64) float64) (sum float64) {
	for y := part.Min.Y; y < part.Max.Y; y++ {
		for x := part.Min.X; x < part.Max.X; x++ {
			sum += value(float64(s.before[y][x]), float64(s.now[y][x]))
		}
	}
	return sum / float64(max(part.Dx()*part.Dy(), 1))
}

// shrink averages 4×4 pixels, spread evenly, for each cell.
func shrink(p codecs.Plane) *thumbnail {
	const samples = 4 * cells
	var columns [samples]int
	for i := range columns {
		columns[i] = (2*i + 1) * p.Width / (2 * samples)
	}
	t := new(thumbnail)
	for j := range samples {
		row := p.Row((2*j + 1) * p.Height / (2 * samples))
		for i := range cells {
			x := columns[4*i:][:4]
			t[j/4][i] += float32(int(row[x[0]])+int(row[x[1]])+int(row[x[2]])+int(row[x[3]])) / 16
		}
	}
	return t
}
