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

// view watches a picture from frame to frame.
type view struct {
	before, now *thumbnail
	pts         float64
	// motion is the recent difference from frame to frame.
	motion float64
}

// jump takes the next thumbnail, and returns by how much it changed more than time
// and the recent motion explain. That is 0 until the motion is known.
func (v *view) jump(next *thumbnail, pts float64) float64 {
	last := *v
	*v = view{before: last.now, now: next, pts: pts}
	if last.now == nil {
		return 0
	}
	difference := v.difference(grid)
	v.motion = max(difference, last.motion/2)
	if last.before == nil {
		return 0
	}
	return difference - 0.3*(pts-last.pts) - 3*last.motion
}

// visible is the grey levels by which a cell must change to be seen to.
const visible = 8

// changed returns the share of a part's cells that are visibly lighter or darker than before.
func (v *view) changed(part image.Rectangle) float64 {
	count := 0
	for y := part.Min.Y; y < part.Max.Y; y++ {
		for x := part.Min.X; x < part.Max.X; x++ {
			if math.Abs(float64(v.before[y][x]-v.now[y][x])) >= visible {
				count++
			}
		}
	}
	return float64(count) / area(part)
}

func area(part image.Rectangle) float64 { return float64(max(part.Dx()*part.Dy(), 1)) }

// difference is the mean distance between a part of the two thumbnails, each in units of its own contrast
// about its own mean, so that a change of light counts for little.
func (v *view) difference(part image.Rectangle) (sum float64) {
	levelBefore, scaleBefore := v.before.tones(part)
	levelNow, scaleNow := v.now.tones(part)
	for y := part.Min.Y; y < part.Max.Y; y++ {
		for x := part.Min.X; x < part.Max.X; x++ {
			before := (float64(v.before[y][x]) - levelBefore) * scaleBefore
			now := (float64(v.now[y][x]) - levelNow) * scaleNow
			sum += math.Abs(before - now)
		}
	}
	return sum / area(part)
}

// tones returns the mean of a part, and the inverse of its contrast.
func (t *thumbnail) tones(part image.Rectangle) (level, scale float64) {
	const floor = 8 // grey levels; keeps the noise of a blank picture from counting
	for _, row := range t[part.Min.Y:part.Max.Y] {
		for _, v := range row[part.Min.X:part.Max.X] {
			level += float64(v)
		}
	}
	level /= area(part)
	var spread float64
	for _, row := range t[part.Min.Y:part.Max.Y] {
		for _, v := range row[part.Min.X:part.Max.X] {
			spread += math.Abs(float64(v) - level)
		}
	}
	return level, 1 / (floor + spread/area(part))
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
