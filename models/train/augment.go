package train

import (
	"image"
	"math"
	"math/rand/v2"

	"mien/codecs"
	"mien/models/imaging"
)

// Augmentation says how far a face may be changed, besides being mirrored half of the time.
type Augmentation struct {
	// Turn is in degrees, and the others are shares of the side.
	Turn, Zoom, Stretch, Shift float64
	// Gamma is the logarithm of the curve's exponent, and Dim the share of the light that may go.
	Gamma, Dim float64
	// Noisy and Erased are the shares of faces that get noise, and that have a part hidden.
	Noisy, Erased float64
}

// Times returns the augmentation with each of its limits and shares multiplied.
func (a Augmentation) Times(strength float64) Augmentation {
	for _, v := range []*float64{&a.Turn, &a.Zoom, &a.Stretch, &a.Shift, &a.Gamma, &a.Dim, &a.Noisy, &a.Erased} {
		*v *= strength
	}
	return a
}

// apply returns a copy of a face as another camera might have seen it.
func (a Augmentation) apply(face codecs.Plane, random *rand.Rand) (codecs.Plane, error) {
	within := func(limit float64) float64 { return limit * (2*random.Float64() - 1) }
	size := float64(face.Width)
	zoom, mirror := 1+within(a.Zoom), float64(1-2*random.IntN(2))
	view := codecs.Shift(-size/2, -size/2).
		Then(codecs.Scaling(mirror*zoom*(1+within(a.Stretch)), zoom)).
		Then(codecs.Rotation(within(a.Turn) * math.Pi / 180)).
		Then(codecs.Shift(size*(0.5+within(a.Shift)), size*(0.5+within(a.Shift))))
	out := codecs.NewPlane(face.Width, face.Height)
	if err := imaging.Warp(out, face, view); err != nil {
		return out, err
	}
	imaging.Relight(out, math.Exp(within(a.Gamma)), 1-a.Dim*random.Float64()*random.Float64())
	if random.Float64() < a.Noisy {
		add := imaging.AddGaussian
		if random.IntN(4) == 0 {
			add = imaging.AddSaltAndPepper
		}
		add(out, imaging.NoiseAt(14)*random.Float64(), random)
	}
	if n := face.Width; random.Float64() < a.Erased { // a sixth to a half of each side
		w, h := n/6+random.IntN(n/3), n/6+random.IntN(n/3)
		imaging.Fill(out, image.Rect(0, 0, w, h).Add(image.Pt(random.IntN(n-w), random.IntN(n-h))), out.Pix[random.IntN(len(out.Pix))])
	}
	return out, nil
}
