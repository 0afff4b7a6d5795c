package autodiff

import (
	"math"

	"mien/models/nn"
)

// These layers only move values or take one step on each, so plain loops serve.

func (p *Program) rectify(l *nn.Layer) *op {
	o := p.op(l)
	o.forward = func(x [][]float32, y []float32) error {
		for i, v := range x[0] {
			y[i] = max(v, 0)
		}
		return nil
	}
	o.backward = func(x [][]float32, dy []float32, dx [][]float32) error {
		for i, v := range x[0] {
			dx[0][i] = dy[i] * [2]float32{1, 0}[math.Float32bits(v)>>31] // A branch here would be mispredicted half of the time.
		}
		return nil
	}
	return o
}

// broadcast adds a value for each channel to every pixel, or multiplies by it.
func (p *Program) broadcast(l *nn.Layer) *op {
	o, product := p.op(l), l.Op == nn.Mul
	each := func(do func(pixel, channels int)) {
		for pixel := 0; pixel < p.batch*l.Len(); pixel += l.C {
			do(pixel, pixel/l.Len()*l.C)
		}
	}
	o.forward = func(x [][]float32, y []float32) error {
		each(func(pixel, channels int) {
			for c, v := range x[1][channels:][:l.C] {
				if product {
					y[pixel+c] = x[0][pixel+c] * v
				} else {
					y[pixel+c] = x[0][pixel+c] + v
				}
			}
		})
		return nil
	}
	o.backward = func(x [][]float32, dy []float32, dx [][]float32) error {
		clear(dx[1])
		each(func(pixel, channels int) {
			for c, g := range dy[pixel:][:l.C] {
				toPixel, toChannel := g, g
				if product {
					toPixel, toChannel = g*x[1][channels+c], g*x[0][pixel+c]
				}
				if dx[0] != nil {
					dx[0][pixel+c] = toPixel
				}
				if dx[1] != nil {
					dx[1][channels+c] += toChannel
				}
			}
		})
		return nil
	}
	return o
}

// moving makes an operation that only copies. each calls move for every run of an input's values and
// its place in the output.
func (p *Program) moving(l *nn.Layer, each func(input int, in, out []float32, move func(in, out []float32))) *op {
	o := p.op(l)
	o.forward = func(x [][]float32, y []float32) error {
		for i := range x {
			each(i, x[i], y, func(in, out []float32) { copy(out, in) })
		}
		return nil
	}
	o.backward = func(_ [][]float32, dy []float32, dx [][]float32) error {
		for i := range dx {
			if clear(dx[i]); dx[i] != nil { // gorgonia may have summed into it.
				each(i, dx[i], dy, func(in, out []float32) { copy(in, out) })
			}
		}
		return nil
	}
	return o
}

// rearrange copies channels: a Join's from each input in turn, and a Slice's from within its one.
func (p *Program) rearrange(l *nn.Layer) *op {
	return p.moving(l, func(input int, in, out []float32, move func(in, out []float32)) {
		at, width := 0, l.In[input].C
		for _, before := range l.In[:input] {
			at += before.C
		}
		for pixel, n := 0, min(width, l.C); pixel < len(out)/l.C; pixel++ {
			move(in[pixel*width+l.First:][:n], out[pixel*l.C+at:][:n])
		}
	})
}

func (p *Program) tiles(l *nn.Layer) *op {
	whole, tiled, n := l.In[0].Shape, l.Shape, l.Groups
	if l.Op == nn.Untile {
		whole, tiled = tiled, whole
	}
	return p.moving(l, func(_ int, in, out []float32, move func(in, out []float32)) {
		for pixel := range p.batch * whole.H * whole.W {
			sample, y, x := pixel/(whole.H*whole.W), pixel/whole.W%whole.H, pixel%whole.W
			from := pixel * whole.C
			to := ((sample*tiled.H+y%tiled.H)*tiled.W+x%tiled.W)*tiled.C + (y/tiled.H*n+x/tiled.W)*whole.C
			if l.Op == nn.Untile {
				from, to = to, from
			}
			move(in[from:][:whole.C], out[to:][:whole.C])
		}
	})
}
