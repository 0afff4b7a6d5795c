// Package follower defines the network that follows a face from frame to frame, and makes its lessons:
// Google's mesh labels a clean photo, and the network is shown a spoilt one. Package train trains it,
// and package face serves it.
package follower

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"mien/models/face"
	"mien/models/nn"
)

const (
	// side is that of the crop, in pixels.
	side = face.FollowerSize
	// meshValues counts the coordinates of a mesh.
	meshValues = face.FitLogit
	// Modes counts the principal components of which the network makes a mesh.
	Modes = 112
)

// Network is the untrained graph.
type Network struct {
	*nn.Graph
	// basis is the fixed layer that makes a mesh of its modes.
	basis *nn.Layer
}

// New builds the network.
func New() Network {
	graph := &nn.Graph{}
	x := graph.Input(face.FollowerInput, nn.Shape{C: 1, H: side, W: side})
	for _, layer := range []struct{ channels, stride int }{{16, 2}, {32, 2}, {32, 1}, {64, 2}, {64, 1}, {96, 2}, {96, 1}} {
		x = x.Conv(layer.channels, nn.Same(3).Every(layer.stride)).Norm().ReLU()
	}
	x = x.Flat(192).Norm().ReLU()
	mesh := x.Dense(Modes).Dense(meshValues)
	for _, param := range mesh.Params {
		param.Frozen = true
	}
	logits := x.Conv(64, nn.Same(1)).Norm().ReLU().Dense(face.FollowerValues - meshValues)
	nn.Concat(mesh, logits).Output(face.FollowerOutput)
	return Network{Graph: graph, basis: mesh}
}

// SetBasis gives the network the mean of some meshes, and their principal components, each scaled by its
// standard deviation. There must be more meshes than Modes. Components are found on coordinates that are
// weighted as in the loss, so that a blink is among them.
func (n Network) SetBasis(meshes [][]float32, random *rand.Rand) {
	weights, bias := n.basis.Params[0].Data, n.basis.Params[1].Data
	centred := mat.NewDense(len(meshes), meshValues, nil)
	column := make([]float64, len(meshes))
	for j := range meshValues {
		for i, mesh := range meshes {
			column[i] = float64(mesh[j])
		}
		mean := stat.Mean(column, nil)
		bias[j] = float32(mean)
		for i, v := range column {
			centred.Set(i, j, (v-mean)*float64(importance()[j]))
		}
	}
	components, sizes := principal(centred, random)
	for j := range meshValues {
		for mode := range Modes {
			deviation := sizes[mode] / math.Sqrt(float64(len(meshes)))
			weights[j*Modes+mode] = float32(components.At(j, mode)*deviation) / importance()[j]
		}
	}
}

// principal returns the leading right singular vectors of x, as columns, and their singular values. It
// works in a random subspace, as Halko, Martinsson and Tropp do, since a whole SVD takes minutes.
func principal(x *mat.Dense, random *rand.Rand) (*mat.Dense, []float64) {
	const spare, rounds = 16, 2
	subspace := mat.NewDense(meshValues, Modes+spare, nil)
	subspace.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, subspace)
	var svd mat.SVD
	for range rounds {
		var projected, scores, back mat.Dense
		projected.Mul(x, subspace)
		svd.Factorize(&projected, mat.SVDThinU)
		svd.UTo(&scores)
		back.Mul(x.T(), &scores)
		svd.Factorize(&back, mat.SVDThinU)
		subspace.Reset()
		svd.UTo(subspace)
	}
	return subspace, svd.Values(nil)
}
