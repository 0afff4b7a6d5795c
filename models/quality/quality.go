// Package quality says how well a face can be read.
package quality

import (
	"math"

	"mien/codecs"
	"mien/models/expression"
	"mien/models/inference"
)

// Judge is safe for concurrent use.
type Judge struct{ occlusion *expression.Model }

// Open loads the network that sees whether a face is covered.
func Open() (*Judge, error) {
	model, err := expression.Load(expression.Occlusion, inference.CPU)
	return &Judge{model}, err
}

// Close frees the network.
func (j *Judge) Close() { j.occlusion.Close() }

// Size is the side of the aligned faces that Assess takes.
func (j *Judge) Size() int { return j.occlusion.Size }

// Assess sets a face's quality, which is the product of five factors from 0 to 1, and whether its eyes
// or mouth are covered.
func (j *Judge) Assess(f *codecs.Face, aligned codecs.Plane) error {
	p, err := j.occlusion.Read(aligned)
	if err != nil {
		return err
	}
	covered := float64(p[1])
	level, contrast, detail := tones(aligned)
	turn := math.Acos(math.Cos(float64(f.Pose.Yaw)*math.Pi/180)*math.Cos(float64(f.Pose.Pitch)*math.Pi/180)) * 180 / math.Pi

	size := ramp(max(f.Box.W, f.Box.H), 10, 60)
	sharpness := ramp(detail/(contrast+1), 0.1, 0.35)
	light := min(ramp(level, 5, 50), ramp(level, 255, 225), ramp(contrast, 2, 12))
	f.Quality, f.Occluded = float32(size*sharpness*light*ramp(turn, 80, 25)*(1-0.9*covered)), new(covered > 0.5)
	return nil
}

// ramp is 0 up to worst and 1 from best, on whichever side that lies.
func ramp(v, worst, best float64) float64 { return min(max((v-worst)/(best-worst), 0), 1) }

// tones measures the middle of an aligned face, in grey levels: its mean, its standard deviation, and
// the mean size of its Laplacian.
func tones(face codecs.Plane) (level, contrast, detail float64) {
	var n, sum, squares, edges int
	for y := face.Height / 4; y < face.Height*7/8; y++ {
		above, row, below := face.Row(y-1), face.Row(y), face.Row(y+1)
		for x := face.Width / 5; x < face.Width*4/5; x++ {
			v := int(row[x])
			laplacian := 4*v - int(row[x-1]) - int(row[x+1]) - int(above[x]) - int(below[x])
			n, sum, squares, edges = n+1, sum+v, squares+v*v, edges+max(laplacian, -laplacian)
		}
	}
	return float64(sum) / float64(n), math.Sqrt(float64(n*squares-sum*sum)) / float64(n), float64(edges) / float64(n)
}
