package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"mien/codecs"
	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/imaging"
)

// covered returns the data that teaches the occlusion network: each face of a set as it is, and
// twice with something drawn over its eyes or its mouth.
func covered(set *dataset.Set, seed uint64) (*dataset.Set, error) {
	p := painter{rand.New(rand.NewPCG(seed, 0))}
	out := &dataset.Set{Name: set.Name + " with drawn covers", Labels: expression.OcclusionLabels, Size: set.Size}
	for i, split := range []*[]dataset.Sample{&out.Train, &out.Validation, &out.Test} {
		samples := [][]dataset.Sample{set.Train, set.Validation, set.Test}[i]
		for _, sample := range samples {
			block, err := p.block(sample.Face, samples[p.IntN(len(samples))].Face)
			if err != nil {
				return nil, err
			}
			*split = append(*split, dataset.Sample{Face: sample.Face, Votes: codecs.Floats{1, 0}},
				dataset.Sample{Face: block, Votes: codecs.Floats{0, 1}}, dataset.Sample{Face: p.hand(sample.Face), Votes: codecs.Floats{0, 1}})
		}
	}
	return out, nil
}

// painter draws on faces. Its lengths are shares of the face's side.
type painter struct{ *rand.Rand }

func (p painter) between(lo, hi float64) float64 { return lo + (hi-lo)*p.Float64() }

// target picks the mouth, both eyes or one, and returns its centre with half of each side of a cover.
func (p painter) target() codecs.Box {
	switch p.IntN(6) {
	case 0, 1:
		return codecs.Box{X: 0.5, Y: p.between(0.33, 0.42), W: p.between(0.3, 0.55), H: p.between(0.08, 0.2)}
	case 2:
		return codecs.Box{X: 0.3 + 0.4*float64(p.IntN(2)), Y: p.between(0.33, 0.45), W: p.between(0.14, 0.25), H: p.between(0.14, 0.35)}
	}
	return codecs.Box{X: p.between(0.45, 0.55), Y: p.between(0.72, 0.85), W: p.between(0.2, 0.5), H: p.between(0.13, 0.3)}
}

// paint returns a copy of a face with each pixel's grey changed by its place and index.
func paint(face codecs.Plane, grey func(at codecs.Point, i int, was float64) float64) codecs.Plane {
	face.Pix = slices.Clone(face.Pix)
	for i, v := range face.Pix {
		at := codecs.Point{X: (float64(i%face.Width) + 0.5) / float64(face.Width), Y: (float64(i/face.Width) + 0.5) / float64(face.Height)}
		face.Pix[i] = byte(min(max(grey(at, i, float64(v)), 0), 255))
	}
	return face
}

// blend lays over on under, by how far inside an edge the pixel is, in widths of that edge.
func blend(under, over, inside float64) float64 {
	return under + min(max(0.5+inside, 0), 1)*(over-under)
}

// block draws a rectangle or an oval that is plain, or filled with an enlarged piece of another picture.
func (p painter) block(face, other codecs.Plane) (codecs.Plane, error) {
	at, size := p.target(), float64(face.Width)
	toBlock := codecs.Scaling(at.W, at.H).Then(codecs.Rotation(p.between(-0.25, 0.25))).Then(codecs.Shift(at.X, at.Y)).Inverse()
	texture, zoom := codecs.NewPlane(face.Width, face.Height), p.between(0.15, 0.5)
	piece := codecs.Rotation(p.between(0, 7)).Then(codecs.Scaling(zoom, zoom)).Then(codecs.Shift(p.between(0, size), p.between(0, size)))
	level, grain, roundness, softness := p.between(0, 255), max(p.between(-0.7, 1), 0), p.Float64(), p.between(0.03, 0.2)
	err := imaging.Warp(texture, other, piece)
	return paint(face, func(at codecs.Point, i int, was float64) float64 {
		q := toBlock.Apply(at)
		reach := roundness*math.Hypot(q.X, q.Y) + (1-roundness)*max(math.Abs(q.X), math.Abs(q.Y))
		return blend(was, level+grain*(float64(texture.Pix[i])-level), (1-reach)/softness)
	}), err
}

// hand draws four rounded fingers in the tone of the face's cheeks, each with its shadow.
func (p painter) hand(face codecs.Plane) codecs.Plane {
	at, cheeks := p.target(), face.Row(face.Height*4/7)
	skin := float64(max(cheeks[face.Width*3/10], cheeks[face.Width*7/10])) * p.between(0.8, 1.15)
	radius, heading, fan := p.between(0.05, 0.085), p.between(-0.3, math.Pi+0.3), p.between(-0.03, 0.14)
	shading, shadow, slope, spacing := p.between(0.1, 0.5), p.between(0.1, 0.55), p.between(-0.4, 0.4), radius*p.between(1.8, 2.2)
	var toFinger [4]codecs.Affine // from its tip, with x toward the wrist
	var tones [4]float64
	for i := range toFinger {
		side := float64(i) - 1.5
		toFinger[i] = codecs.Shift(-p.between(0.15, 0.4), 0).Then(codecs.Rotation(-side * fan)).Then(codecs.Shift(0, side*spacing)).
			Then(codecs.Rotation(heading)).Then(codecs.Shift(at.X, at.Y)).Inverse()
		tones[i] = skin * p.between(0.92, 1.08)
	}
	return paint(face, func(at codecs.Point, _ int, grey float64) float64 {
		for i := range toFinger {
			q := toFinger[i].Apply(at)
			reach := math.Hypot(min(q.X, 0), q.Y) / radius
			grey *= 1 - shadow*min(max(3*(1.45-reach), 0), 1)*min(max(1-q.X, 0.2), 1)
			grey = blend(grey, tones[i]*(1+slope*(q.X-0.3))*(1-shading*reach*reach*reach)+2*p.NormFloat64(), 3*(1-reach))
		}
		return grey
	})
}
