// Package svm fits linear support vector machines, one class against one, and calibrates them.
package svm

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
)

// Example is a labelled vector of features.
type Example struct {
	Features []float32
	Label    int
}

// Linear is Weights·x + Bias, with a row of weights for each output.
type Linear struct{ Weights, Bias []float32 }

// Apply returns the outputs for x.
func (l Linear) Apply(x []float32) []float32 {
	out := make([]float32, len(l.Bias))
	for i := range out {
		out[i] = blas32.Dot(vector(l.Weights[i*len(x):][:len(x)]), vector(x)) + l.Bias[i]
	}
	return out
}

func vector(v []float32) blas32.Vector { return blas32.Vector{N: len(v), Inc: 1, Data: v} }

// Standard takes Mean from features, and multiplies them by Scale.
type Standard struct{ Mean, Scale []float32 }

// Standardise centres the examples' features in place, since histograms share a large mean that would
// slow the descent to a crawl. It scales them to a mean squared length of 1, of which each block, of
// the given lengths, has an equal part. So one range of costs serves all features.
func Standardise(examples []Example, blocks []int) Standard {
	s, at := Standard{Mean: make([]float32, len(examples[0].Features))}, 0
	for _, e := range examples {
		blas32.Axpy(1/float32(len(examples)), vector(e.Features), vector(s.Mean))
	}
	for _, n := range blocks {
		squares := 1e-12
		for _, e := range examples {
			block := vector(e.Features[at:][:n])
			blas32.Axpy(-1, vector(s.Mean[at:][:n]), block)
			squares += float64(blas32.Dot(block, block))
		}
		scale := float32(math.Sqrt(float64(len(examples)) / squares / float64(len(blocks))))
		for _, e := range examples {
			blas32.Scal(scale, vector(e.Features[at:][:n]))
		}
		s.Scale, at = append(s.Scale, slices.Repeat([]float32{scale}, n)...), at+n
	}
	return s
}

// Before returns the map that standardises features and then applies l.
func (s Standard) Before(l Linear) Linear {
	out := Linear{make([]float32, len(l.Weights)), slices.Clone(l.Bias)}
	for i, w := range l.Weights {
		feature := i % len(s.Mean)
		out.Weights[i] = w * s.Scale[feature]
		out.Bias[i/len(s.Mean)] -= out.Weights[i] * s.Mean[feature]
	}
	return out
}

// Fit returns a margin for each pair of classes a < b, in order of a and then b, which is positive
// for a. cost weighs the squared hinge loss against the size of the weights.
func Fit(ctx context.Context, examples []Example, classes int, cost float32, random *rand.Rand) (Linear, error) {
	var margins Linear
	for a := range classes {
		for b := a + 1; b < classes; b++ {
			if err := ctx.Err(); err != nil {
				return margins, err
			}
			weights, bias := separate(examples, a, b, cost, random)
			margins.Weights, margins.Bias = append(margins.Weights, weights.Data...), append(margins.Bias, bias)
		}
	}
	return margins, nil
}

// separate solves one pair by coordinate descent on the dual (Hsieh et al., 2008), with the bias as
// the weight of one more feature.
func separate(examples []Example, a, b int, cost float32, random *rand.Rand) (weights blas32.Vector, bias float32) {
	const tolerance, maxPasses = 0.1, 100
	type variable struct {
		x                 blas32.Vector
		sign, norm, alpha float32
	}
	var variables []variable
	ridge := 1 / (2 * cost)
	for _, e := range examples {
		if sign, x := map[int]float32{a: 1, b: -1}[e.Label], vector(e.Features); sign != 0 {
			variables = append(variables, variable{x: x, sign: sign, norm: blas32.Dot(x, x) + 1 + ridge})
		}
	}
	weights = vector(make([]float32, len(examples[0].Features)))
	for pass, worst := 0, math.Inf(1); pass < maxPasses && worst > tolerance; pass++ {
		worst = 0
		for _, i := range random.Perm(len(variables)) {
			v := &variables[i]
			slope := v.sign*(blas32.Dot(weights, v.x)+bias) - 1 + ridge*v.alpha
			if alpha := max(v.alpha-slope/v.norm, 0); alpha != v.alpha {
				step := (alpha - v.alpha) * v.sign
				blas32.Axpy(step, v.x, weights)
				bias, v.alpha, worst = bias+step, alpha, max(worst, math.Abs(float64(slope)))
			}
		}
	}
	return weights, bias
}
