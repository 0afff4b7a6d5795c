package descriptor

import (
	"math"

	"mien/codecs"
)

// padded returns the face with a border of so many pixels, which repeat the nearest one.
func padded(face codecs.Plane, border int) codecs.Plane {
	out := codecs.NewPlane(face.Width+2*border, face.Height+2*border)
	for y := range out.Height {
		from, to := face.Row(min(max(y-border, 0), face.Height-1)), out.Row(y)
		copy(to[border:], from)
		for i := range border {
			to[i], to[len(to)-1-i] = from[0], from[len(from)-1]
		}
	}
	return out
}

// histograms counts a map's codes in each whole cell, row by row. It gives the square root of each
// code's share, so that every cell's histogram has unit length.
func histograms(codes codecs.Plane, cell, bins int, out []float32) {
	clear(out)
	columns := codes.Width / cell
	for y := range codes.Height / cell * cell {
		row := codes.Row(y)
		for column := range columns {
			counts := out[(y/cell*columns+column)*bins:][:bins]
			for _, code := range row[column*cell:][:cell] {
				counts[code]++
			}
		}
	}
	for i, count := range out {
		if count > 0 {
			out[i] = float32(math.Sqrt(float64(count))) / float32(cell)
		}
	}
}
