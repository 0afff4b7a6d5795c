package nn

import (
	"slices"
	"strconv"

	"github.com/advancedclimatesystems/gonnx/onnx"
)

// Port is an input or an output of a file.
type Port struct {
	Name string
	// Dims has 0 for a size that is free, and is nil if the file does not give the shape.
	Dims []int
	// Type is ONNX's name for the type of its values, such as FLOAT or UINT8.
	Type string
}

// Inputs returns those that the caller must fill. Old files also list their weights as inputs.
func (f *File) Inputs() []Port {
	return ports(slices.DeleteFunc(slices.Clone(f.model.GetGraph().GetInput()), f.isWeight))
}

// Outputs returns the file's outputs.
func (f *File) Outputs() []Port { return ports(f.model.GetGraph().GetOutput()) }

func (f *File) isWeight(input *onnx.ValueInfoProto) bool {
	return slices.ContainsFunc(f.model.GetGraph().GetInitializer(), func(weight *onnx.TensorProto) bool {
		return weight.GetName() == input.GetName()
	})
}

func ports(values []*onnx.ValueInfoProto) []Port {
	list := make([]Port, len(values))
	for i, value := range values {
		tensor := value.GetType().GetTensorType()
		list[i] = Port{Name: value.GetName(), Type: onnx.TensorProto_DataType(tensor.GetElemType()).String()}
		for _, dim := range tensor.GetShape().GetDim() {
			list[i].Dims = append(list[i].Dims, int(max(dim.GetDimValue(), 0)))
		}
	}
	return list
}

// The names of a wrapped file's input and output. Those of the wrapper's other values start alike.
const (
	wrapperPrefix = "mien."
	WrapperInput  = wrapperPrefix + "face"
	WrapperOutput = wrapperPrefix + "answer"
)

// Wrapper makes another tool's network look like one of ours: float32 in and out, laid out as batch,
// channel, row, column, with a free batch size.
type Wrapper struct {
	// Takes is the wrapper's input, and Input the network's.
	Takes Shape
	Input Port
	// Channel c of the network's input is Bias[c], plus each channel i of the wrapper's times Mix[c][i].
	Mix  [][]float32
	Bias []float32
	// ChannelsLast is set if the network's input is laid out as batch, row, column, channel.
	ChannelsLast bool
	// Outputs are put after each other. Order then picks the values that the wrapper gives.
	Outputs []Vector
	Order   []int
}

// Vector is an output with so many values for each member of a batch.
type Vector struct {
	Name   string
	Length int
}

// Wrap puts a wrapper around the file's network.
func (f *File) Wrap(w Wrapper) {
	var before, after steps
	before.prefix = wrapperPrefix + "before"
	after.prefix = wrapperPrefix + "after"
	w.feed(&before)
	w.collect(&after)

	graph := f.model.GetGraph()
	graph.Node = slices.Concat(before.nodes, graph.GetNode(), after.nodes)
	weights := slices.DeleteFunc(graph.GetInput(), func(input *onnx.ValueInfoProto) bool { return !f.isWeight(input) })
	graph.Input = append([]*onnx.ValueInfoProto{valueInfo(WrapperInput, w.Takes)}, weights...)
	graph.Output = []*onnx.ValueInfoProto{valueInfo(WrapperOutput, Shape{len(w.Order), 1, 1})}
	graph.ValueInfo = nil // It may have the size of the batch that the network was exported with.
}

// feed adds the steps from the wrapper's input to the network's.
func (w Wrapper) feed(s *steps) {
	mix := s.constant(&Param{Dims: []int{len(w.Mix), w.Takes.C, 1, 1}, Data: slices.Concat(w.Mix...)})
	bias := s.constant(&Param{Dims: []int{len(w.Bias)}, Data: w.Bias})
	x := s.add("Conv", []string{WrapperInput, mix, bias}, integers("kernel_shape", 1, 1))
	if w.ChannelsLast {
		x = s.add("Transpose", []string{x}, integers("perm", 0, 2, 3, 1))
	}
	s.add("Cast", []string{x}, integer("to", int(onnx.TensorProto_DataType_value[w.Input.Type])))
	s.nameLast(w.Input.Name)
}

// collect adds the steps from the network's outputs to the wrapper's.
func (w Wrapper) collect(s *steps) {
	var vectors []string
	for _, output := range w.Outputs {
		x := s.add("Cast", []string{output.Name}, integer("to", int(onnx.TensorProto_FLOAT)))
		vectors = append(vectors, s.add("Reshape", []string{x, s.indices(-1, output.Length, 1, 1)}))
	}
	all := s.add("Concat", vectors, integer("axis", 1))
	s.add("Gather", []string{all, s.indices(w.Order...)}, integer("axis", 1))
	s.nameLast(WrapperOutput)
}

// steps are nodes in the making. Their operators have the same form in every opset from 7 on.
type steps struct {
	prefix string
	nodes  []*onnx.NodeProto
}

// add returns the name of the new node's result.
func (s *steps) add(kind string, inputs []string, attributes ...*onnx.AttributeProto) string {
	name := s.prefix + strconv.Itoa(len(s.nodes))
	s.nodes = append(s.nodes, &onnx.NodeProto{OpType: kind, Input: inputs, Output: []string{name}, Attribute: attributes})
	return name
}

func (s *steps) constant(p *Param) string {
	return s.add("Constant", nil, &onnx.AttributeProto{Name: "value", Type: onnx.AttributeProto_TENSOR, T: initialiser(p)})
}

func (s *steps) indices(values ...int) string {
	return s.constant(&Param{Dims: []int{len(values)}, indices: values})
}

func (s *steps) nameLast(name string) { s.nodes[len(s.nodes)-1].Output[0] = name }
