package autodiff

import (
	"fmt"
	"hash"
	"hash/fnv"
	"slices"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// op is a gorgonia operation that fills one buffer, the same on every step.
type op struct {
	name   string // unique in its graph
	inputs gorgonia.Nodes
	out    *tensor.Dense
	// forward computes y from the inputs x.
	forward func(x [][]float32, y []float32) error
	// backward computes the gradient of each input from that of the output. dx[i] is nil where
	// constant[i] is set.
	backward func(x [][]float32, dy []float32, dx [][]float32) error
	constant map[int]bool
}

func newTensor(shape ...int) *tensor.Dense {
	return tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(shape...))
}

func floats(v gorgonia.Value) []float32 { return v.(*tensor.Dense).Float32s() }

func (o *op) apply() (*gorgonia.Node, error) { return gorgonia.ApplyOp(o, o.inputs...) }

func (o *op) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	x := make([][]float32, len(values))
	for i, v := range values {
		x[i] = floats(v)
	}
	return o.out, o.forward(x, o.out.Float32s())
}

func (o *op) DiffWRT(inputs int) []bool {
	varies := make([]bool, inputs)
	for i := range varies {
		varies[i] = !o.constant[i]
	}
	return varies
}

// SymDiff adds one node that runs backward, and so yields the first gradient. A node for each other
// gradient waits for that one and hands on its own buffer.
func (o *op) SymDiff(inputs gorgonia.Nodes, _, dy *gorgonia.Node) (gorgonia.Nodes, error) {
	n := len(inputs)
	grads, dx := make(gorgonia.Nodes, n), make([][]float32, n)
	var first *gorgonia.Node
	for i, input := range inputs {
		if o.constant[i] {
			continue
		}
		grad := &op{name: fmt.Sprintf("%s.grad%d", o.name, i), out: newTensor(input.Shape()...)}
		dx[i] = grad.out.Float32s()
		if first == nil {
			grad.inputs = append(slices.Clone(inputs), dy)
			grad.forward = func(x [][]float32, _ []float32) error { return o.backward(x[:n], x[n], dx) }
		} else {
			grad.inputs = gorgonia.Nodes{first}
			grad.forward = func([][]float32, []float32) error { return nil }
		}
		var err error
		if grads[i], err = grad.apply(); err != nil {
			return nil, err
		}
		if first == nil {
			first = grads[i]
		}
	}
	return grads, nil
}

func (o *op) Type() hm.Type {
	var types []hm.Type
	for _, in := range o.inputs {
		types = append(types, in.Type())
	}
	return hm.NewFnType(append(types, gorgonia.TypeOf(o.out))...)
}

func (o *op) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return o.out.Shape().Clone(), nil
}

func (o *op) Arity() int            { return len(o.inputs) }
func (o *op) ReturnsPtr() bool      { return false }
func (o *op) CallsExtern() bool     { return false }
func (o *op) OverwritesInput() int  { return -1 }
func (o *op) String() string        { return o.name }
func (o *op) WriteHash(h hash.Hash) { h.Write([]byte(o.name)) }

func (o *op) Hashcode() uint32 {
	h := fnv.New32a()
	o.WriteHash(h)
	return h.Sum32()
}
