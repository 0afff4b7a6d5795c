package train

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
)

// locality finds the targets of the locality-preserving loss: for each face of a batch, the mean of the
// nearest features of its class. It looks among those of the latest steps, since older ones are stale.
type locality struct {
	// labels and centres have each batch member's.
	labels  []int
	centres []float32
	recent  map[int][][]float32
}

func (l *locality) see(features []float32) {
	const neighbours, remembered = 20, 128
	vector := func(v []float32) blas32.Vector { return blas32.Vector{N: len(v), Inc: 1, Data: v} }
	type candidate struct {
		features blas32.Vector
		distance float32 // squared, less a constant
	}
	n := len(features) / len(l.labels)
	for place, label := range l.labels {
		own, centre := features[place*n:][:n], l.centres[place*n:][:n]
		var near []candidate
		for _, other := range l.recent[label] {
			v := vector(other)
			near = append(near, candidate{v, blas32.Dot(v, v) - 2*blas32.Dot(v, vector(own))})
		}
		slices.SortStableFunc(near, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
		if near = near[:min(len(near), neighbours)]; len(near) == 0 {
			near = []candidate{{features: vector(own)}}
		}
		clear(centre)
		for _, c := range near {
			blas32.Axpy(1/float32(len(near)), c.features, vector(centre))
		}
		recent := l.recent[label]
		l.recent[label] = append(recent[max(len(recent)+1-remembered, 0):], slices.Clone(own))
	}
}
