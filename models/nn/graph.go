// Package nn defines networks over a small set of layers. One definition gives both the graph that
// package autodiff trains and the ONNX file that package inference serves.
package nn

import "fmt"

// Op is a kind of layer.
type Op int

// The layer set.
const (
	Input Op = iota
	Conv
	Norm
	ReLU
	MaxPool
	Average
	Add
	Scale
	Dropout
	Upsample
	Join
	Slice
)

func (o Op) String() string {
	return [...]string{"input", "conv", "norm", "relu", "maxpool", "average", "add", "scale", "dropout", "upsample", "join", "slice"}[o]
}

// Epsilon is added to the variance in a Norm layer.
const Epsilon = 1e-5

// Graph is a network. Each layer stands after the layers that it reads.
type Graph struct {
	Layers  []*Layer
	Outputs []Output
}

// Output is a named result of a graph.
type Output struct {
	Name  string
	Layer *Layer
}

// Shape is the size of a layer's result for one sample. H and W are 0 where the size is free.
type Shape struct{ C, H, W int }

// Len returns the number of values.
func (s Shape) Len() int { return s.C * s.H * s.W }

// Layer is one step of a network, and stands for that step's result.
type Layer struct {
	Shape
	Op   Op
	Name string
	In   []*Layer
	// Params are a Conv's weights and optional bias, or a Norm's scale, shift, mean and variance.
	Params []*Param
	// Window belongs to Conv and MaxPool, Groups to Conv.
	Window Window
	Groups int
	// Factor is a Scale's multiplier, or the share of values that a Dropout drops.
	Factor float32
	// First is a Slice's first channel.
	First int

	graph *Graph
}

// Window is a square that slides over an image, padded Before (top, left) and After (bottom, right).
type Window struct{ Size, Stride, Before, After int }

// Same returns the window of an odd size that keeps an image's size.
func Same(size int) Window { return Window{Size: size, Stride: 1, Before: size / 2, After: size / 2} }

func (w Window) slide(in Shape, channels int) Shape {
	if in.H == 0 {
		return Shape{C: channels}
	}
	steps := func(n int) int { return (n+w.Before+w.After-w.Size)/w.Stride + 1 }
	return Shape{channels, steps(in.H), steps(in.W)}
}

// Input adds a named input.
func (g *Graph) Input(name string, shape Shape) *Layer {
	l := &Layer{Op: Input, Name: name, Shape: shape, graph: g}
	g.Layers = append(g.Layers, l)
	return l
}

// Inputs returns the input layers, in the order in which they were added.
func (g *Graph) Inputs() []*Layer {
	var inputs []*Layer
	for _, l := range g.Layers {
		if l.Op == Input {
			inputs = append(inputs, l)
		}
	}
	return inputs
}

// Output makes x a named result of its graph.
func (x *Layer) Output(name string) { x.graph.Outputs = append(x.graph.Outputs, Output{name, x}) }

func (x *Layer) then(op Op, shape Shape) *Layer {
	g := x.graph
	l := &Layer{Op: op, Name: fmt.Sprintf("%s%d", op, len(g.Layers)), Shape: shape, In: []*Layer{x}, graph: g}
	g.Layers = append(g.Layers, l)
	return l
}

// Conv convolves, without a bias.
func (x *Layer) Conv(channels int, w Window) *Layer { return x.GroupConv(channels, 1, w) }

// GroupConv convolves each of several groups of channels by itself. Its weights are laid out as
// output channel, input channel of the group, row, column.
func (x *Layer) GroupConv(channels, groups int, w Window) *Layer {
	l := x.then(Conv, w.slide(x.Shape, channels))
	l.Window, l.Groups = w, groups
	l.param("weights", Weights, channels, x.C/groups, w.Size, w.Size)
	return l
}

// Biased gives the convolution x a bias, and returns it.
func (x *Layer) Biased() *Layer {
	x.param("bias", Offset, x.C)
	return x
}

// Dense connects every channel of a 1×1 layer to each of n outputs.
func (x *Layer) Dense(n int) *Layer { return x.Conv(n, Same(1)).Biased() }

// Flat connects every value of a square layer to each of n outputs, without a bias.
func (x *Layer) Flat(n int) *Layer { return x.Conv(n, Window{Size: x.H, Stride: 1}) }

// Norm is batch normalisation.
func (x *Layer) Norm() *Layer {
	l := x.then(Norm, x.Shape)
	l.param("scale", Gain, x.C)
	l.param("shift", Offset, x.C)
	l.param("mean", Mean, x.C)
	l.param("variance", Variance, x.C)
	return l
}

// ReLU sets negative values to 0.
func (x *Layer) ReLU() *Layer { return x.then(ReLU, x.Shape) }

// MaxPool keeps the largest value of each size×size tile.
func (x *Layer) MaxPool(size int) *Layer {
	w := Window{Size: size, Stride: size}
	l := x.then(MaxPool, w.slide(x.Shape, x.C))
	l.Window = w
	return l
}

// Average takes the mean of each channel.
func (x *Layer) Average() *Layer { return x.then(Average, Shape{x.C, 1, 1}) }

// Add sums two layers of one shape.
func (x *Layer) Add(y *Layer) *Layer {
	l := x.then(Add, x.Shape)
	l.In = append(l.In, y)
	return l
}

// Sub takes y from x.
func (x *Layer) Sub(y *Layer) *Layer { return x.Add(y.Scale(-1)) }

// Concat puts the channels of layers of one size after each other.
func Concat(layers ...*Layer) *Layer {
	l := layers[0].then(Join, layers[0].Shape)
	for _, next := range layers[1:] {
		l.In, l.C = append(l.In, next), l.C+next.C
	}
	return l
}

// Channels takes n channels, from the first.
func (x *Layer) Channels(first, n int) *Layer {
	l := x.then(Slice, Shape{n, x.H, x.W})
	l.First = first
	return l
}

// Scale multiplies by a constant.
func (x *Layer) Scale(factor float32) *Layer {
	l := x.then(Scale, x.Shape)
	l.Factor = factor
	return l
}

// Dropout drops a random share of the values, in training only.
func (x *Layer) Dropout(share float32) *Layer {
	l := x.then(Dropout, x.Shape)
	l.Factor = share
	return l
}

// Upsample doubles the height and the width, bilinearly.
func (x *Layer) Upsample() *Layer { return x.then(Upsample, Shape{x.C, 2 * x.H, 2 * x.W}) }
