// Package quality says how far the reading of a face can be relied on.
package quality

import (
	"math"

	"mien/codecs"
	"mien/models/face"
	"mien/models/imaging"
)

// side is the pixels across a face at which its tones are measured.
const side = 48

// Assess sets a face's quality, and whether its eyes or mouth are covered, from its patch, its pose and
// what the follower saw.
//
// Quality is a product of factors, each of which falls where readings were found to go wrong. Darkness is
// not among them: a dim face that the follower fits is read as well as a bright one, and a factor for it
// would go by the colour of the skin.
func Assess(f *codecs.Face) error {
	aligned := f.Patch.Grey
	if aligned.Width != side {
		aligned = codecs.NewPlane(side, side)
		zoom := float64(f.Patch.Grey.Width) / side
		if err := imaging.Warp(aligned, f.Patch.Grey, codecs.Scaling(zoom, zoom)); err != nil {
			return err
		}
	}
	level, sharpness := tones(aligned)
	seen := float64(min(f.Eyes, f.Mouth))
	f.Occluded = new(seen < face.Seen)
	f.Quality = float32(ramp(float64(f.Score), 0.7, 0.99) *
		ramp(seen, 0.3, 0.9) *
		ramp(turn(f.Pose), 70, 30) *
		ramp(max(f.Box.W, f.Box.H), 8, 40) *
		ramp(sharpness, 0.08, 0.35) *
		ramp(level, 255, 225))
	return nil
}

// ramp is 0 up to worst and 1 from best, on whichever side that lies.
func ramp(v, worst, best float64) float64 { return min(max((v-worst)/(best-worst), 0), 1) }

// turn returns the degrees between the nose's line and the line to the camera.
func turn(pose *codecs.Pose) float64 {
	const degree = math.Pi / 180
	return math.Acos(math.Cos(float64(pose.Yaw)*degree)*math.Cos(float64(pose.Pitch)*degree)) / degree
}

// tones measures the middle of an aligned face: its mean grey level, and the mean size of its Laplacian
// over its standard deviation, which does not change with the light.
func tones(face codecs.Plane) (level, sharpness float64) {
	var count, sum, squares, edges int
	for y := side / 4; y < side*7/8; y++ {
		above, row, below := face.Row(y-1), face.Row(y), face.Row(y+1)
		for x := side / 5; x < side*4/5; x++ {
			v := int(row[x])
			laplacian := 4*v - int(row[x-1]) - int(row[x+1]) - int(above[x]) - int(below[x])
			count++
			sum += v
			squares += v * v
			edges += max(laplacian, -laplacian)
		}
	}
	return float64(sum) / float64(count), float64(edges) / max(math.Sqrt(float64(count*squares-sum*sum)), 1)
}
