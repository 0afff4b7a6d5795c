package descriptor

import (
	"math/bits"

	"mien/codecs"
)

const lbpBins = 59

// lbpBin numbers the 58 patterns that have one run of ones at most, by the run's length and then its
// turn, as scikit-image's nri_uniform does. All others share the last bin.
var lbpBin = func() (bin [256]byte) {
	for pattern := range bin {
		bin[pattern] = lbpBins - 1
	}
	bin[0], bin[255] = 0, lbpBins-2
	for ones := 1; ones < 8; ones++ {
		for turn := range 8 {
			bin[bits.RotateLeft8(1<<ones-1, -turn)] = byte(1 + 8*(ones-1) + turn)
		}
	}
	return bin
}()

// LBP is the histogram of uniform local binary patterns in each cell: eight neighbours on a circle of
// radius 1, each 1 if it is no darker than the centre.
func LBP(face codecs.Plane, cell int, out []float32) error {
	// A diagonal neighbour lies between four pixels. These are the shares of the corner and of each side.
	const corner, side = 500005, 207105
	lighter := func(difference int) int { return difference>>63 + 1 }
	p, codes := padded(face, 1), codecs.NewPlane(face.Width, face.Height)
	for y := range face.Height {
		above, level, below, row := p.Row(y), p.Row(y+1), p.Row(y+2), codes.Row(y)
		for x := range row {
			c := int(level[x+1])
			east, north, west, south := int(level[x+2])-c, int(above[x+1])-c, int(level[x])-c, int(below[x+1])-c
			between := func(v byte, a, b int) int { return lighter(corner*(int(v)-c) + side*(a+b)) }
			row[x] = lbpBin[byte(lighter(east)|between(above[x+2], east, north)<<1|lighter(north)<<2|between(above[x], north, west)<<3|
				lighter(west)<<4|between(below[x], west, south)<<5|lighter(south)<<6|between(below[x+2], south, east)<<7)]
		}
	}
	histograms(codes, cell, lbpBins, out)
	return nil
}
