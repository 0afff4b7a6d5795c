// Package signature defines the network that tells a face from the others in a stream, and makes its
// lessons. Package train trains it, and package face serves it.
package signature

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"mien/models/autodiff"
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
	Answer  *nn.Layer
	centres *nn.Param
}

// New builds the network, to be trained on so many subjects.
func New(subjects int) Network {
	graph := &nn.Graph{}
	x := graph.Input(face.SignatureInput, nn.Shape{C: 1, H: side, W: side})
	x = x.Conv(16, nn.Same(5).Every(2)).Norm().ReLU()
	for _, channels := range []int{32, 64, 128} {
		x = x.Conv(channels, nn.Same(3).Every(2)).Norm().ReLU()
		x = x.Conv(channels, nn.Same(3)).Norm().Add(x).ReLU()
	}
	x = x.Dropout(0.25).Flat(values).Norm()
	x.Output(face.SignatureOutput)
	served := &nn.Graph{Layers: slices.Clone(graph.Layers), Outputs: graph.Outputs}

	products := x.Conv(subjects, nn.Same(1))
	answer := nn.Concat(x, products)
	return Network{Graph: graph, Served: served, Answer: answer, centres: products.Params[0]}
}

// NormaliseCentres gives each subject's centre a length of 1, as Loss needs before each step.
func (n Network) NormaliseCentres() {
	for centre := range slices.Chunk(n.centres.Data, values) {
		(*face.Signature)(centre).Normalise()
	}
}

// Loss is the autodiff.Measure of an answer: the large margin cosine loss of Wang and others (CosFace, 2018).
// The target is laid out as the answer, with 1 at the subject's product and 0 elsewhere.
func Loss(answer, target, gradient []float32) float32 {
	const scale, margin = 24, 0.3
	signature, products := answer[:values], answer[values:]
	length := blas32.Nrm2(blas32.Vector{N: values, Inc: 1, Data: signature}) + 1e-6
	logits := make([]float32, len(products))
	for i, product := range products {
		logits[i] = scale * (product/length - margin*target[values+i])
	}
	slopes := gradient[values:]
	loss := autodiff.CrossEntropy(logits, target[values:], slopes)

	var byLength float32
	for i, product := range products {
		slopes[i] *= scale / length
		byLength -= slopes[i] * product / length
	}
	for i, v := range signature {
		gradient[i] = byLength * v / length
	}
	return loss
}
