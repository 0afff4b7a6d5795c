package svm

import (
	"math"

	"gonum.org/v1/gonum/optimize"

	"mien/models/nn"
)

// Hinges returns the map from margins to shortfalls, which are losses where they are positive: for each
// class in turn, how far each of its margins against the others is from 1 in its favour.
func Hinges(classes int) Linear {
	pairs := classes * (classes - 1) / 2
	l, pair := Linear{make([]float32, 2*pairs*pairs), make([]float32, 2*pairs)}, 0
	for a := range classes {
		for b := a + 1; b < classes; b++ {
			ofA, ofB := a*(classes-1)+b-1, b*(classes-1)+a
			l.Weights[ofA*pairs+pair], l.Weights[ofB*pairs+pair] = -1, 1
			l.Bias[ofA], l.Bias[ofB] = 1, 1
			pair++
		}
	}
	return l
}

// Calibrate returns the map from the losses of Hinges to logits. A class's logit is its own offset less
// a multiple of its losses; those numbers best predict examples that the margins were not fitted to.
func Calibrate(margins Linear, examples []Example, classes int) (Linear, error) {
	const ridge = 1e-4
	hinges, sums := Hinges(classes), make([][]float32, len(examples))
	for n, e := range examples {
		sums[n] = make([]float32, classes)
		for i, shortfall := range hinges.Apply(margins.Apply(e.Features)) {
			sums[n][i/(classes-1)] += max(shortfall, 0)
		}
	}
	// x has each class's offset, and then the multiple.
	loss := func(gradient, x []float64) (sum float64) {
		for i, v := range x {
			sum, gradient[i] = sum+ridge*v*v/2, ridge*v
		}
		p, share := make([]float32, classes), 1/float64(len(examples))
		for n, e := range examples {
			for c := range p {
				p[c] = float32(x[c]) - float32(x[classes])*sums[n][c]
			}
			nn.Softmax(p)
			sum -= share * math.Log(float64(p[e.Label])+1e-30)
			p[e.Label]--
			for c, miss := range p {
				gradient[c] += share * float64(miss)
				gradient[classes] -= share * float64(miss*sums[n][c])
			}
		}
		return sum
	}
	result, err := optimize.Minimize(optimize.Problem{
		Func: func(x []float64) float64 { return loss(make([]float64, len(x)), x) },
		Grad: func(gradient, x []float64) { loss(gradient, x) },
	}, make([]float64, classes+1), &optimize.Settings{GradientThreshold: 1e-3}, &optimize.LBFGS{})
	if err != nil {
		return Linear{}, err
	}
	logits := Linear{make([]float32, classes*len(hinges.Bias)), make([]float32, classes)}
	for i := range hinges.Bias {
		c := i / (classes - 1)
		logits.Weights[c*len(hinges.Bias)+i], logits.Bias[c] = -float32(result.X[classes]), float32(result.X[c])
	}
	return logits, nil
}
