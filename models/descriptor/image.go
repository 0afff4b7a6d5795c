package descriptor

import (
	"math"

	"mien/codecs"
)

// Image is the face itself, less its mean and over its standard deviation.
func Image(face codecs.Plane, out []float32) error {
	// floor, in grey levels, keeps the noise of a flat crop from being blown up.
	const floor = 4
	var sum, squares int
	for y := range face.Height {
		for _, v := range face.Row(y) {
			sum += int(v)
			squares += int(v) * int(v)
		}
	}
	n := face.Width * face.Height
	mean := float32(sum) / float32(n)
	gain := float32(1 / (math.Sqrt(float64(n*squares-sum*sum))/float64(n) + floor))
	for y := range face.Height {
		for x, v := range face.Row(y) {
			out[y*face.Width+x] = (float32(v) - mean) * gain
		}
	}
	return nil
}
