// Package units defines the network that reads action units, and makes its lessons. No FACS-coded face
// teaches it: each target joins what a sharp mesh measures with what people voted the expression to be.
// Package train trains the network, and package face serves it.
package units

import (
	"math"

	"mien/models/face"
	"mien/models/nn"
)

// Network is the untrained graph.
type Network struct {
	*nn.Graph
	// heads has the last layer of each region.
	heads []*nn.Layer
}

// New builds the network. Its regions share nothing, so no unit can be guessed from another part of the face.
func New() Network {
	n := Network{Graph: &nn.Graph{}}
	for _, region := range face.UnitRegions {
		x := n.Input(region.Name, nn.Shape{C: 2, H: face.RegionSize, W: face.RegionSize})
		x = x.Conv(16, nn.Same(5).Every(2)).Norm().ReLU()
		x = x.Conv(32, nn.Same(3).Every(2)).Norm().ReLU()
		x = x.Conv(32, nn.Same(3)).Norm().ReLU()
		x = x.Conv(48, nn.Same(3).Every(2)).Norm().ReLU()
		n.heads = append(n.heads, x.Flat(64).Norm().ReLU().Dense(len(region.Units)))
	}
	nn.Concat(n.heads...).Output(face.UnitsOutput)
	return n
}

// Shift adds to each logit of the output.
func (n Network) Shift(shifts []float32) {
	for _, head := range n.heads {
		bias := head.Params[1].Data
		for i := range bias {
			bias[i] += shifts[i]
		}
		shifts = shifts[len(bias):]
	}
}

// Loss is the autodiff.Measure of logits against shares of a full action: the sum of their cross-entropies.
func Loss(logits, targets, gradient []float32) (loss float32) {
	for i, target := range targets {
		logit := float64(logits[i])
		gradient[i] = float32(1/(1+math.Exp(-logit))) - target
		softplus := max(logit, 0) + math.Log1p(math.Exp(-math.Abs(logit)))
		loss += float32(softplus) - target*logits[i]
	}
	return loss
}
