package train

import (
	"math"
	"math/rand/v2"

	"mien/codecs"
	"mien/models/imaging"
)

// augment returns a copy of a face as another camera might have seen it, and at times with a
// part hidden if erasing is set.
func augment(face codecs.Plane, erasing bool, random *rand.Rand) (codecs.Plane, error) {
	within := func(limit float64) float64 { return limit * (2*random.Float64() - 1) }
	size := float64(face.Width)
	zoom, mirror := 1+within(0.15), float64(1-2*random.IntN(2))
	view := codecs.Shift(-size/2, -size/2).
		Then(codecs.Scaling(mirror*zoom*(1+within(0.05)), zoom)).
		Then(codecs.Rotation(within(14) * math.Pi / 180)).
		Then(codecs.Shift(size*(0.5+within(0.07)), size*(0.5+within(0.07))))
	out := codecs.NewPlane(face.Width, face.Height)
	if err := imaging.Warp(out, face, view); err != nil {
		return out, err
	}

	noise := 0.0
	if random.Float64() < 0.15 {
		noise = 40 * random.Float64() * random.Float64()
	}
	relight(out, math.Exp(within(0.35)), 1-0.5*random.Float64()*random.Float64(), noise, random)
	if random.Float64() < 0.4 && erasing {
		erase(out, random)
	}
	return out, nil
}

// relight applies a gamma curve and a gain, then adds Gaussian noise of so many grey levels.
func relight(face codecs.Plane, gamma, gain, noise float64, random *rand.Rand) {
	var curve [256]float64
	for i := range curve {
		curve[i] = 255 * gain * math.Pow(float64(i)/255, gamma)
	}
	for i, v := range face.Pix {
		grey := curve[v]
		if noise > 0 {
			grey += noise * random.NormFloat64()
		}
		face.Pix[i] = byte(min(max(grey+0.5, 0), 255))
	}
}

// erase hides a rectangle of a sixth to a half of each side.
func erase(face codecs.Plane, random *rand.Rand) {
	size := face.Width
	w, h := size/6+random.IntN(size/3), size/6+random.IntN(size/3)
	left, top, grey := random.IntN(size-w), random.IntN(size-h), face.Pix[random.IntN(len(face.Pix))]
	for y := range h {
		for x := range w {
			face.Row(top + y)[left+x] = grey
		}
	}
}
