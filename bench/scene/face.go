package scene

import "math"

// colour is blue, green and red, from 0 to 255.
type colour [3]float64

// blob is a soft ellipse on both halves of a face. Its place and radii are in face widths from the
// face's centre. bend lifts its ends, and blur is the share of its radius that fades.
type blob struct {
	x, y, wide, high, bend, blur, opacity float64
	colour
}

// blobs lists the parts of a face that smiles so much, from 0 to 1, hindmost first.
func blobs(smile float64) []blob {
	skin, shade, light := colour{140, 165, 215}, colour{85, 105, 155}, colour{175, 198, 238}
	hair, lip, white, dark := colour{30, 38, 55}, colour{100, 100, 180}, colour{225, 230, 235}, colour{25, 25, 35}
	mouth, bend := 0.17+0.06*smile, 0.07*smile
	return []blob{
		{0, 1.15, 0.95, 0.42, -0.1, 0.05, 1, colour{120, 80, 50}}, // shoulders
		{0, 0.6, 0.27, 0.35, 0, 0.1, 1, shade},                    // neck
		{0, -0.25, 0.58, 0.6, 0, 0.06, 1, hair},
		{0.5, 0.02, 0.07, 0.14, 0, 0.3, 1, shade}, // ear
		{0, 0, 0.5, 0.68, 0, 0.04, 1, colour{110, 133, 185}},
		{0, -0.03, 0.47, 0.65, 0, 0.4, 1, skin},
		{0, -0.64, 0.46, 0.16, -0.1, 0.25, 1, hair},
		{0, -0.35, 0.3, 0.13, 0, 1, 0.6, light},                 // forehead
		{0.25, 0.13 - 0.03*smile, 0.15, 0.12, 0, 1, 0.6, light}, // cheek
		{0.2, -0.1, 0.18, 0.11, 0, 0.9, 0.6, shade},             // eye socket
		{0.22, -0.215, 0.14, 0.027, -0.03, 0.6, 0.9, hair},      // brow
		{0.21, -0.098, 0.105, 0.044, -0.012, 0.4, 0.9, dark},    // lashes
		{0.21, -0.088, 0.088, 0.032, -0.005, 0.3, 1, white},     // eye
		{0.205, -0.092, 0.042, 0.04, 0, 0.25, 1, colour{45, 60, 90}},
		{0.205, -0.092, 0.02, 0.02, 0, 0.3, 1, dark},
		{0.085, 0.09, 0.06, 0.16, 0, 1, 0.55, shade}, // side of the nose
		{0, 0.19, 0.135, 0.05, 0.02, 0.7, 0.8, shade},
		{0, 0.05, 0.05, 0.17, 0, 1, 0.9, light},
		{0.055, 0.19, 0.034, 0.017, 0, 0.7, 0.85, dark}, // nostril
		{mouth + 0.01, 0.27, 0.035, 0.11, 0, 1, 0.6 * smile, shade},
		{0, 0.48, 0.13, 0.04, 0, 1, 0.6, shade}, // under the lip
		{0, 0.375, mouth, 0.058 + 0.025*smile, bend, 0.3, 1, lip},
		{0, 0.37, mouth, 0.012 + 0.036*smile, bend, 0.5, 0.9, dark},
		{0, 0.362, 0.75 * mouth, 0.001 + 0.028*smile, 0.55 * bend, 0.3, smile, white}, // teeth
	}
}

// span is the side, in face widths, of the square that holds a face with its hair and neck.
const span = 1.8

// drawFace paints a face over a square of a picture, which has three bytes a pixel.
func drawFace(pixels []byte, stride, side int, smile float64) {
	scale := float64(side) / span
	for _, b := range blobs(smile) {
		reach, far := b.high+math.Abs(b.bend), b.x+b.wide
		for row := max(int((b.y-reach+span/2)*scale), 0); row < min(int((b.y+reach+span/2)*scale)+1, side); row++ {
			for column := max(int((span/2-far)*scale), 0); column < min(int((span/2+far)*scale)+1, side); column++ {
				across := (math.Abs((float64(column)+0.5)/scale-span/2) - b.x) / b.wide
				down := ((float64(row)+0.5)/scale - span/2 - b.y + b.bend*across*across) / b.high
				inside := min((1-math.Sqrt(across*across+down*down))/b.blur, 1)
				if inside <= 0 {
					continue
				}
				cover, pixel := b.opacity*inside*inside*(3-2*inside), pixels[row*stride+3*column:][:3]
				for c, v := range pixel {
					pixel[c] = byte(float64(v) + cover*(b.colour[c]-float64(v)) + 0.5)
				}
			}
		}
	}
}
