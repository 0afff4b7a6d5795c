package descriptor

import (
	"math"
	"math/cmplx"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"

	"mien/codecs"
)

const (
	gaborScales, gaborTurns = 5, 8
	gaborFilters            = gaborScales * gaborTurns
	gaborStride             = 2
	gaborSigma              = math.Pi / 2
)

// GaborSurface is the Gabor surface feature, from 0 to 1, at half the face's size. For each of 40
// filters, by scale and then by turn, it codes where the magnitude of the response, its slopes and
// its curvatures are at or above their medians.
func GaborSurface(face codecs.Plane, out []float32) error {
	side := face.Width / gaborStride
	n := side * side
	gaborMagnitudes(face, out)
	work := make([]float32, 5*n)
	dx, dy, dxx, dyy, code := work[:n], work[n:2*n], work[2*n:3*n], work[3*n:4*n], work[4*n:]
	scratch := make([]float32, n)
	for g := range slices.Chunk(out, n) {
		sobel(dx, g, side, 1, side)
		sobel(dy, g, side, side, 1)
		sobel(dxx, dx, side, 1, side)
		sobel(dyy, dy, side, side, 1)
		clear(code)
		for i, surface := range [][]float32{g, dx, dy, dxx, dyy} {
			weights, middle := [2]float32{[...]float32{8, 4, 2, 1, 1}[i] / 16, 0}, median(surface, scratch)
			for j, v := range surface {
				code[j] += weights[math.Float32bits(v-middle)>>31] // A branch here would be mispredicted half of the time.
			}
		}
		copy(g, code)
	}
	return nil
}

// gaborMagnitudes writes the magnitude of each filter's response. A filter is a Gaussian times a
// wave, less a share of the Gaussian that makes its sum 0. Both terms are a row times a column, so
// each is two products with banded matrices, whose real and imaginary parts are one above the other.
// The turns on either side of upright differ only in the sign of the row's imaginary part.
func gaborMagnitudes(face codecs.Plane, out []float32) {
	size, side := face.Width, face.Width/gaborStride
	image, down, turned, both, level := matrix(size, size), matrix(2*side, size), matrix(size, 2*side), matrix(2*side, 2*side), matrix(side, side)
	for y := range size {
		for x, v := range face.Row(y) {
			image.Data[y*size+x] = float32(v)
		}
	}
	// filter leaves its result in both, with a row for each x.
	filter := func(x, y blas32.General) {
		blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, y, image, 0, down)
		for row := range down.Rows {
			for column, v := range down.Data[row*size:][:size] {
				turned.Data[column*turned.Stride+row] = v
			}
		}
		blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, x, turned, 0, both)
	}
	dc := float32(math.Exp(-gaborSigma * gaborSigma / 2))
	magnitudes := func(out []float32, sign float32) {
		for x := range side {
			re, im, levels := both.Data[x*2*side:][:2*side], both.Data[(side+x)*2*side:][:2*side], level.Data[x*side:][:side]
			for y, l := range levels {
				a, b := re[y]-sign*im[side+y]-dc*l, sign*im[y]+re[side+y]
				out[y*side+x] = float32(math.Sqrt(float64(a*a + b*b)))
			}
		}
	}
	for scale, bank := range gaborBank(size) {
		filter(bank.gaussian, bank.gaussian)
		for x := range side {
			copy(level.Data[x*side:][:side], both.Data[x*2*side:])
		}
		for turn, wave := range bank.waves {
			filter(wave[0], wave[1])
			magnitudes(out[(scale*gaborTurns+turn)*side*side:], 1)
			if turn%(gaborTurns/2) != 0 {
				magnitudes(out[((scale+1)*gaborTurns-turn)*side*side:], -1)
			}
		}
	}
}

func matrix(rows, columns int) blas32.General {
	return blas32.General{Rows: rows, Cols: columns, Stride: columns, Data: make([]float32, rows*columns)}
}

// gaborScale holds one scale's filters along x and along y.
type gaborScale struct {
	gaussian blas32.General
	waves    [gaborTurns/2 + 1][2]blas32.General
}

var gaborBanks sync.Map // by the face's size

func gaborBank(size int) []gaborScale {
	if bank, ok := gaborBanks.Load(size); ok {
		return bank.([]gaborScale)
	}
	bank := make([]gaborScale, gaborScales)
	for v := range bank {
		k := math.Pi * math.Pow(2, -float64(v+2)/2)
		bank[v].gaussian = gaborAxis(size, k, 0)
		for u := range bank[v].waves {
			sin, cos := math.Sincos(float64(u) * math.Pi / gaborTurns)
			bank[v].waves[u] = [2]blas32.General{gaborAxis(size, k, k*cos), gaborAxis(size, k, k*sin)}
		}
	}
	gaborBanks.Store(size, bank)
	return bank
}

// gaborAxis returns the matrix that filters along one axis, out to three standard deviations, and
// takes every second result. Beyond the face, the nearest pixel repeats.
func gaborAxis(size int, k, frequency float64) blas32.General {
	side, reach := size/gaborStride, int(math.Ceil(3*gaborSigma/k-1e-9))
	m := matrix(2*side, size)
	for i := range side {
		for d := -reach; d <= reach; d++ {
			r := float64(d)
			tap := cmplx.Rect(k/gaborSigma*math.Exp(-k*k*r*r/(2*gaborSigma*gaborSigma)), frequency*r)
			at := min(max(gaborStride*i+d, 0), size-1)
			m.Data[i*size+at] += float32(real(tap))
			m.Data[(side+i)*size+at] += float32(imag(tap))
		}
	}
	return m
}

// sobel differentiates a square map along the axis whose pixels are along apart, and smooths along the other.
func sobel(out, in []float32, side, along, other int) {
	for i := range side {
		lower, here, upper := max(i-1, 0)*other, i*other, min(i+1, side-1)*other
		for j := range side {
			before, after := max(j-1, 0)*along, min(j+1, side-1)*along
			out[here+j*along] = in[lower+after] - in[lower+before] + 2*(in[here+after]-in[here+before]) + in[upper+after] - in[upper+before]
		}
	}
}

// median returns the upper of the middle values. It counts them into bins, and sorts only the bin that holds it.
func median(values, scratch []float32) float32 {
	const bins = 512
	low, high := values[0], values[0]
	for _, v := range values {
		if v < low {
			low = v
		} else if v > high {
			high = v
		}
	}
	var counts [bins]int32
	scale, k, bin := (bins-1)/(high-low+1e-20), int32(len(values)/2), 0
	for _, v := range values {
		counts[int((v-low)*scale)]++
	}
	for ; k >= counts[bin]; bin++ {
		k -= counts[bin]
	}
	near := scratch[:0]
	for _, v := range values {
		if int((v-low)*scale) == bin {
			near = append(near, v)
		}
	}
	slices.Sort(near)
	return near[k]
}
