// Package nn defines networks over a small set of layers. One definition gives both the graph that
// package autodiff trains and the ONNX file that package inference serves.
package nn

import (
	"fmt"
	"strings"
)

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
	Mul
	Sigmoid
	AveragePool
	Tiles
	Untile
	Levels
)

func (o Op) String() string {
	return [...]string{
		"input", "conv", "norm", "relu", "maxpool", "average", "add", "scale", "dropout", "upsample", "join", "slice",
		"mul", "sigmoid", "averagepool", "tiles", "untile", "levels",
	}[o]
}

// Epsilon is added to the variance in a Norm layer.
const Epsilon = 1e-5

// Graph is a network. Each layer stands after the layers that it reads.
type Graph struct {
	Layers  []*Layer
	Outputs []Output
	// A new layer's name is scope, its kind, and its number from start.
	scope string
	start int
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
	// Window belongs to Conv and the pools. Groups belongs to Conv, and is the tiles each way in Tiles and Untile.
	Window Window
	Groups int
	// Factor is the multiplier of Scale and Levels, or the share of values that a Dropout drops.
	Factor float32
	// First is a Slice's first channel.
	First int
	// Zero is the byte that Levels turns into 0.
	Zero byte
	// Bytes is set for an Input that is not float32.
	Bytes bool

	graph *Graph
}

// Window is a square that slides over an image, padded Before (top, left) and After (bottom, right).
type Window struct {
	Size, Stride, Before, After int
	// Flat and Upright make it one row or one column, which can be served but not trained.
	Flat, Upright bool
}

// Axes returns the window's extent down the image, and across it.
func (w Window) Axes() (down, across Window) {
	down, across = w, w
	if point := Same(1); w.Flat {
		down = point
	} else if w.Upright {
		across = point
	}
	return down, across
}

// Same returns the window of an odd size that keeps an image's size.
func Same(size int) Window { return Window{Size: size, Stride: 1, Before: size / 2, After: size / 2} }

// Every returns the window with another stride.
func (w Window) Every(stride int) Window {
	w.Stride = stride
	return w
}

func (w Window) slide(in Shape, channels int) Shape {
	if in.H == 0 {
		return Shape{C: channels}
	}
	steps := func(w Window, n int) int { return (n+w.Before+w.After-w.Size)/w.Stride + 1 }
	down, across := w.Axes()
	return Shape{channels, steps(down, in.H), steps(across, in.W)}
}

// Input adds a named input.
func (g *Graph) Input(name string, shape Shape) *Layer {
	l := &Layer{Op: Input, Name: name, Shape: shape, graph: g}
	g.Layers = append(g.Layers, l)
	return l
}

// Pixels adds a named input of bytes, and returns (byte − zero) × factor. A GPU is then sent a quarter
// as much as with Input. Such a network can be served but not trained.
func (g *Graph) Pixels(name string, shape Shape, zero byte, factor float32) *Layer {
	input := g.Input(name, shape)
	input.Bytes = true
	levels := input.then(Levels, shape)
	levels.Zero = zero
	levels.Factor = factor
	return levels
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

// Part names the layers that build adds alike in every graph, so that graphs can pass their weights
// on. It returns those layers.
func (g *Graph) Part(name string, build func()) *Graph {
	g.scope, g.start = name+".", len(g.Layers)
	defer func() { g.scope, g.start = "", 0 }()
	build()
	return &Graph{Layers: g.Layers[g.start:]}
}

// Named renames the layer x and its parameters, and returns it.
func (x *Layer) Named(name string) *Layer {
	for _, p := range x.Params {
		p.Name = name + strings.TrimPrefix(p.Name, x.Name)
	}
	x.Name = name
	return x
}

// Output makes x a named result of its graph.
func (x *Layer) Output(name string) { x.graph.Outputs = append(x.graph.Outputs, Output{name, x}) }

func (x *Layer) then(op Op, shape Shape) *Layer {
	g := x.graph
	l := &Layer{Op: op, Name: fmt.Sprintf("%s%s%d", g.scope, op, len(g.Layers)-g.start), Shape: shape, In: []*Layer{x}, graph: g}
	g.Layers = append(g.Layers, l)
	return l
}
