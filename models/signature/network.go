// Package signature defines the network that tells a face from the others in a stream, and makes its
// lessons. Package train trains it, and package face serves it.
package signature

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"mien/models/face"
	"mien/models/nn"
)

const (
	side   = face.SignatureSize
	values = face.SignatureValues
)

// Network is the graph that is trained: the one that is served, and a centre for each subject.
type Network struct {
	*nn.Graph
	Served *nn.Graph
	// Answer is the signature, and then its product with each subject's centre.
	Answer         *nn.Layer
	centres, shift *nn.Param
}

// New builds the network, to be trained on so many subjects.
func New(subjects int) Network {
	graph := &nn.Graph{}
	x := graph.Input(face.SignatureInput, nn.Shape{C: 1, H: side, W: side})
	x = x.Conv(32, nn.Window{Size: 6, Stride: 4, Before: 1, After: 1}).Norm().ReLU()
	for _, channels := range []int{48, 96} {
		x = x.Conv(channels, nn.Same(3).Every(2)).Norm().ReLU()
		x = x.Conv(channels, nn.Same(3)).Norm().ReLU()
	}
	x = x.Flat(values).Norm()
	x.Output(face.SignatureOutput)
	served := &nn.Graph{Layers: slices.Clone(graph.Layers), Outputs: graph.Outputs}

	products := x.Conv(subjects, nn.Same(1))
	answer := nn.Concat(x, products)
	return Network{Graph: graph, Served: served, Answer: answer, centres: products.Params[0], shift: x.Params[1]}
}

// Constrain is called before each step. It gives each subject's centre a length of 1, as Loss needs. It also
// keeps the mean signature at 0, since the loss is lowered most easily by making all signatures alike.
func (n Network) Constrain() {
	clear(n.shift.Data)
	for centre := range slices.Chunk(n.centres.Data, values) {
		(*face.Signature)(centre).Normalise()
	}
}

// Loss is the autodiff.Measure of an answer: the large margin cosine loss of Wang and others (CosFace, 2018).
// The target is laid out as the answer, with 1 at the subject's product and 0 elsewhere.
func Loss(answer, target, gradient []float32) float32 {
	const scale, margin = 20, 0.25
	signature, products := answer[:values], answer[values:]
	length := blas32.Nrm2(blas32.Vector{N: values, Inc: 1, Data: signature}) + 1e-6
	subject, slopes := slices.Index(target[values:], 1), gradient[values:]
	for i, product := range products {
		slopes[i] = product * (scale / length)
	}
	slopes[subject] -= scale * margin
	nn.Softmax(slopes)
	loss := -float32(math.Log(float64(slopes[subject]) + 1e-30))
	slopes[subject]--

	var byLength float32
	for i, product := range products {
		slopes[i] *= scale / length
		byLength -= slopes[i] * product
	}
	for i, v := range signature {
		gradient[i] = byLength * v / (length * length)
	}
	return loss
}
