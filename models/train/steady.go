package train

import (
	"mien/models/autodiff"
	"mien/models/nn"
)

// twice returns an order in which each index is followed by itself.
func twice(order []int) []int {
	doubled := make([]int, 0, 2*len(order))
	for _, index := range order {
		doubled = append(doubled, index, index)
	}
	return doubled
}

// agreement returns the loss that draws the answer for each view of a face to the answer for its other
// view. The two stand side by side in a batch of an even size.
func agreement(logits *nn.Layer, batch int, weight float32) *autodiff.Loss {
	labels := logits.C
	targets := make([]float32, batch*labels)
	return &autodiff.Loss{
		Of: logits, Measure: autodiff.CrossEntropy, Weight: weight, Targets: targets,
		Seen: func(values []float32) {
			for place := range batch {
				target := targets[place*labels:][:labels]
				copy(target, values[(place^1)*labels:])
				nn.Softmax(target)
			}
		},
	}
}
