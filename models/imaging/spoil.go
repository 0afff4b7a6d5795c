package imaging

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"

	"mien/codecs"
)

// Static returns a plane of random greys, the same on every call.
func Static(width, height int) codecs.Plane {
	p := codecs.NewPlane(width, height)
	_, _ = rand.NewChaCha8([32]byte{}).Read(p.Pix) // It never fails.
	return p
}

// Mirrored returns a copy of a plane, with left and right swapped.
func Mirrored(p codecs.Plane) codecs.Plane {
	p.Pix = slices.Clone(p.Pix)
	for y := range p.Height {
		slices.Reverse(p.Row(y))
	}
	return p
}

// NoiseAt returns the root mean square, in grey levels, of noise at a peak signal-to-noise ratio in decibels.
func NoiseAt(decibels float64) float64 { return 255 * math.Pow(10, -decibels/20) }

// AddGaussian adds noise with this standard deviation to a plane with no gap between its rows.
func AddGaussian(p codecs.Plane, deviation float64, random *rand.Rand) {
	for i, v := range p.Pix {
		p.Pix[i] = byte(min(max(float64(v)+deviation*random.NormFloat64()+0.5, 0), 255))
	}
}

// AddSaltAndPepper turns as many pixels black or white as make noise of this root mean square.
func AddSaltAndPepper(p codecs.Plane, size float64, random *rand.Rand) {
	harm := 0.0 // the mean square, if every pixel were hit
	for _, v := range p.Pix {
		harm += (float64(v)*float64(v) + float64(255-v)*float64(255-v)) / float64(2*len(p.Pix))
	}
	for i := range p.Pix {
		if random.Float64() < size*size/harm {
			p.Pix[i] = byte(255 * random.IntN(2))
		}
	}
}

// Relight applies a gamma curve and a gain to a plane with no gap between its rows.
func Relight(p codecs.Plane, gamma, gain float64) {
	var curve [256]byte
	for i := range curve {
		curve[i] = byte(min(255*gain*math.Pow(float64(i)/255, gamma)+0.5, 255))
	}
	for i, v := range p.Pix {
		p.Pix[i] = curve[v]
	}
}

// Fill gives a part of a plane one grey.
func Fill(p codecs.Plane, part image.Rectangle, grey byte) {
	for y := part.Min.Y; y < part.Max.Y; y++ {
		for x := part.Min.X; x < part.Max.X; x++ {
			p.Row(y)[x] = grey
		}
	}
}
