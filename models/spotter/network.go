// Package spotter defines the network that says where a face may be, and makes its lessons. Package train trains
// it, and package face serves it.
package spotter

import (
	"math"

	"mien/models/face"
	"mien/models/nn"
)

// New builds the network for pictures of size×size pixels, or of any size if that is 0. Each cell of its answer
// sees 66 pixels each way.
func New(size int) *nn.Graph {
	graph := &nn.Graph{}
	x := graph.Input(face.SpotterInput, nn.Shape{C: 1, H: size, W: size})
	x = x.Conv(16, nn.Window{Size: 6, Stride: 4, Before: 1, After: 1}).Norm().ReLU()
	x = x.Conv(32, nn.Window{Size: 4, Stride: 2, Before: 1, After: 1}).Norm().ReLU()
	for range 3 {
		x = x.Conv(32, nn.Same(3)).Norm().ReLU()
	}
	x = x.Conv(32, nn.Same(1)).Norm().ReLU()
	x.Dense(face.SpotValues).Output(face.SpotterOutput)
	return graph
}

// unknown, as the target of a cell's logit, teaches nothing.
const unknown = -1

// Loss is the autodiff.Measure of one cell's answer. The target is laid out as the answer, with 1, 0 or unknown
// for the logit. The place and the size are taught only where the target is 1.
func Loss(answer, target, gradient []float32) float32 {
	// Few cells show a face. The weights keep the mean loss about 1.
	const faceWeight, emptyWeight, boxWeight = 30, 10, 15
	clear(gradient)
	shown := target[face.SpotLogit]
	if shown == unknown {
		return 0
	}
	weight := emptyWeight + shown*(faceWeight-emptyWeight)
	chance := float32(1 / (1 + math.Exp(-float64(answer[face.SpotLogit]))))
	gradient[face.SpotLogit] = weight * (chance - shown)
	loss := -weight * float32(math.Log(math.Abs(float64(1-shown-chance))+1e-9))
	if shown == 0 {
		return loss
	}
	for _, channel := range []int{face.SpotX, face.SpotY, face.SpotSide} {
		miss := answer[channel] - target[channel]
		gradient[channel] = float32(math.Copysign(boxWeight, float64(miss)))
		loss += gradient[channel] * miss
	}
	return loss
}
