package descriptor

import (
	"math"

	"mien/codecs"
)

const hogBins = 9

// HOGBlock is the values in each of HOG's blocks.
const HOGBlock = 4 * hogBins

// HOG is the histogram of oriented gradients: nine bins of 20° in each cell, with each vote split
// between the two nearest, in overlapping blocks of 2×2 cells that are normalised by L2-Hys.
func HOG(face codecs.Plane, cell int, out []float32) error {
	p, n := padded(face, 1), face.Width/cell
	cells := make([][hogBins]float32, n*n)
	for y := range n * cell {
		above, level, below := p.Row(y), p.Row(y+1), p.Row(y+2)
		for x := range n * cell {
			dx, dy := float64(level[x+2])-float64(level[x]), float64(below[x+1])-float64(above[x+1])
			// Bin b is centred on (b + ½)·20°, and a gradient and its opposite are the same.
			place := math.Atan2(dy, dx)*hogBins/math.Pi + 2*hogBins - 0.5
			bin, strength := int(place), math.Sqrt(dx*dx+dy*dy)
			votes, next := &cells[y/cell*n+x/cell], strength*(place-float64(bin))
			votes[bin%hogBins] += float32(strength - next)
			votes[(bin+1)%hogBins] += float32(next)
		}
	}
	for y := range n - 1 {
		for x := range n - 1 {
			block := out[(y*(n-1)+x)*HOGBlock:][:HOGBlock]
			for i := range 4 {
				copy(block[i*hogBins:], cells[(y+i/2)*n+x+i%2][:])
			}
			normalise(block, 0.2)
			normalise(block, 1)
		}
	}
	return nil
}

// normalise gives a block unit length, and then clips its values.
func normalise(block []float32, clip float32) {
	squares := float32(1e-10)
	for _, v := range block {
		squares += v * v
	}
	scale := float32(1 / math.Sqrt(float64(squares)))
	for i, v := range block {
		block[i] = min(v*scale, clip)
	}
}
