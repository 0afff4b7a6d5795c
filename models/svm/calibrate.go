package svm

import (
	"math"

	"gonum.org/v1/gonum/optimize"

	"mien/models/nn"
)

// Calibrate returns the map from margins to logits that best predicts the labels of examples that
// the margins were not fitted to: a multinomial logistic regression.
func Calibrate(margins Linear, examples []Example, classes int) (Linear, error) {
	const ridge = 1e-3
	pairs := len(margins.Bias)
	inputs := make([][]float32, len(examples))
	for i, e := range examples {
		inputs[i] = margins.Apply(e.Features)
	}
	linear := func(x []float64) Linear {
		values := make([]float32, len(x))
		for i, v := range x {
			values[i] = float32(v)
		}
		return Linear{values[:classes*pairs], values[classes*pairs:]}
	}
	loss := func(gradient, x []float64) (sum float64) {
		for i, v := range x {
			sum, gradient[i] = sum+ridge*v*v/2, ridge*v
		}
		l, share := linear(x), 1/float64(len(examples))
		for n, e := range examples {
			p := l.Apply(inputs[n])
			nn.Softmax(p)
			sum -= share * math.Log(float64(p[e.Label])+1e-30)
			p[e.Label]--
			for c, miss := range p {
				gradient[classes*pairs+c] += share * float64(miss)
				for j, margin := range inputs[n] {
					gradient[c*pairs+j] += share * float64(miss*margin)
				}
			}
		}
		return sum
	}
	result, err := optimize.Minimize(optimize.Problem{
		Func: func(x []float64) float64 { return loss(make([]float64, len(x)), x) },
		Grad: func(gradient, x []float64) { loss(gradient, x) },
	}, make([]float64, classes*(pairs+1)), &optimize.Settings{GradientThreshold: 1e-3}, &optimize.LBFGS{})
	if err != nil {
		return Linear{}, err
	}
	return linear(result.X), nil
}
