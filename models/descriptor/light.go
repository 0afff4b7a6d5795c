package descriptor

import "mien/codecs"

// Light is the face with its light normalised, from 0 to 1: half of its histogram equalisation, and
// half of the linear map that stretches its darkest and lightest pixels to the ends.
func Light(face codecs.Plane, out []float32) error {
	var counts [256]int
	darkest, lightest := 255, 0
	for y := range face.Height {
		for _, v := range face.Row(y) {
			counts[v]++
			darkest, lightest = min(darkest, int(v)), max(lightest, int(v))
		}
	}
	var levels [256]float32
	above, seen := float32(face.Width*face.Height-counts[darkest]), 0
	for v := darkest + 1; v <= lightest; v++ {
		seen += counts[v]
		levels[v] = (float32(seen)/above + float32(v-darkest)/float32(lightest-darkest)) / 2
	}
	for y := range face.Height {
		for x, v := range face.Row(y) {
			out[y*face.Width+x] = levels[v]
		}
	}
	return nil
}
