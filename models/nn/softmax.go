package nn

import (
	"math"
	"slices"
)

// Softmax turns logits into probabilities, in place.
func Softmax(values []float32) {
	top, sum := slices.Max(values), float32(0)
	for i, v := range values {
		values[i] = float32(math.Exp(float64(v - top)))
		sum += values[i]
	}
	for i := range values {
		values[i] /= sum
	}
}
