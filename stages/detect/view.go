package detect

import (
	"image"
	"math"

	"mien/codecs"
)

const cells = 32

var grid = image.Rect(0, 0, cells, cells)

// thumbnail is the luma of a picture, on a coarse grid.
type thumbnail [cells][cells]float32

// view watches a picture, or a face's patch, from frame to frame.
type view struct {
	before, now *thumbnail
	pts         float64
	// motion is the recent difference from frame to frame.
	motion float64
}

// jump takes the next picture, and returns by how much each of some parts of it changed more than time
// and the recent motion explain. That is 0 until the motion is known.
func (v *view) jump(p codecs.Plane, pts float64, parts ...image.Rectangle) float64 {
	last := *v
	if *v = (view{before: last.now, now: shrink(p), pts: pts}); last.now == nil {
		return 0
	}
	d := math.Inf(1)
	for _, part := range parts {
		d = min(d, v.difference(part))
	}
	if v.motion = max(d, last.motion/2); last.before == nil {
		return 0
	}
	return d - 0.3*(pts-last.pts) - 3*last.motion
}

// changed returns the share of a part's cells that are visibly lighter or darker than before.
func (v *view) changed(part image.Rectangle) float64 {
	const visible = 8 // grey levels
	return v.mean(part, func(a, b float64) float64 { return math.Floor(min(math.Abs(a-b)/visible, 1)) })
}

// difference is the mean distance between a part of the two thumbnails, each in units of its own contrast
// about its own mean, so that a change of light counts for little.
func (v *view) difference(part image.Rectangle) float64 {
	const floor = 8 // grey levels; keeps the noise of a blank picture from counting
	levelA := v.mean(part, func(a, _ float64) float64 { return a })
	levelB := v.mean(part, func(_, b float64) float64 { return b })
	contrastA := floor + v.mean(part, func(a, _ float64) float64 { return math.Abs(a - levelA) })
	contrastB := floor + v.mean(part, func(_, b float64) float64 { return math.Abs(b - levelB) })
	return v.mean(part, func(a, b float64) float64 { return math.Abs((a-levelA)/contrastA - (b-levelB)/contrastB) })
}

// mean averages a function of each cell's values before and now.
func (v *view) mean(part image.Rectangle, value func(before, now float64) float64) (sum float64) {
	for y := part.Min.Y; y < part.Max.Y; y++ {
		for x := part.Min.X; x < part.Max.X; x++ {
			sum += value(float64(v.before[y][x]), float64(v.now[y][x]))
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
