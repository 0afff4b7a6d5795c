package inference

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/advancedclimatesystems/gonnx/onnx"
	"google.golang.org/protobuf/proto"
)

// plain undoes two rewrites of package tflite. They spell a PReLU and a padding of channels as
// convolutions, which is quicker on a CPU, but gives a GPU more kernels to launch.
func plain(file []byte) ([]byte, error) {
	var model onnx.ModelProto
	if err := proto.Unmarshal(file, &model); err != nil {
		return nil, err
	}
	r := rewriter{graph: model.GetGraph(), constants: map[string]*onnx.TensorProto{}, readers: map[string]int{}}
	for _, constant := range r.graph.GetInitializer() {
		r.constants[constant.GetName()] = constant
	}
	for _, output := range r.graph.GetOutput() {
		r.readers[output.GetName()]++
	}
	for _, node := range r.graph.GetNode() {
		for _, input := range node.GetInput() {
			r.readers[input]++
		}
	}
	var nodes []*onnx.NodeProto
	for rest := r.graph.GetNode(); len(rest) > 0; {
		node, replaced := r.first(rest)
		nodes = append(nodes, node)
		rest = rest[replaced:]
	}
	if len(nodes) == len(r.graph.GetNode()) {
		return file, nil
	}
	r.graph.Node = nodes // The runtime drops the constants that are left unread.
	return proto.Marshal(&model)
}

type rewriter struct {
	graph     *onnx.GraphProto
	constants map[string]*onnx.TensorProto
	// readers counts the uses of each value.
	readers map[string]int
}

// first returns the node that does the work of the first few, and how many those are.
func (r rewriter) first(nodes []*onnx.NodeProto) (*onnx.NodeProto, int) {
	if r.chain(nodes, "Conv", "Relu", "Conv", "Add") {
		if node := r.prelu(nodes[0], nodes[2], nodes[3]); node != nil {
			return node, 4
		}
	}
	if r.chain(nodes, "Conv", "Concat") {
		if node := r.pad(nodes[0], nodes[1]); node != nil {
			return node, 2
		}
	}
	return nodes[0], 1
}

// chain reports whether the nodes start with these operators, each of which is read by the next alone.
func (r rewriter) chain(nodes []*onnx.NodeProto, operators ...string) bool {
	for i, operator := range operators {
		if i == len(nodes) || nodes[i].GetOpType() != operator || len(nodes[i].GetOutput()) != 1 {
			return false
		}
		if i > 0 {
			value := nodes[i-1].Output[0]
			if r.readers[value] != 1 || !slices.Contains(nodes[i].GetInput(), value) {
				return false
			}
		}
	}
	return true
}

// prelu replaces x + gain·relu(−x), or returns nil.
func (r rewriter) prelu(negate, scale, add *onnx.NodeProto) *onnx.NodeProto {
	signs, gains := r.factors(negate), r.factors(scale)
	if !all(signs, -1) || len(gains) != len(signs) || !slices.Contains(add.Input, negate.Input[0]) {
		return nil
	}
	slopes := &onnx.TensorProto{DataType: int32(onnx.TensorProto_FLOAT), Dims: []int64{int64(len(gains)), 1, 1}}
	for _, gain := range gains {
		slopes.FloatData = append(slopes.FloatData, 1-gain)
	}
	return r.node("PRelu", negate.Input[0], slopes, add.Output[0])
}

// pad replaces channels of zeros that are put after x, or returns nil.
func (r rewriter) pad(zeros, concat *onnx.NodeProto) *onnx.NodeProto {
	weights, shape := r.weights(zeros)
	appended := len(concat.Input) == 2 && concat.Input[1] == zeros.Output[0] && attribute(concat, "axis").GetI() == 1
	if !appended || !all(weights, 0) {
		return nil
	}
	pads := &onnx.TensorProto{DataType: int32(onnx.TensorProto_INT64), Dims: []int64{8}}
	pads.Int64Data = []int64{0, 0, 0, 0, 0, shape[0], 0, 0}
	return r.node("Pad", concat.Input[0], pads, concat.Output[0])
}

func (r rewriter) node(operator, input string, constant *onnx.TensorProto, output string) *onnx.NodeProto {
	constant.Name = output + "." + operator
	r.graph.Initializer = append(r.graph.Initializer, constant)
	return &onnx.NodeProto{OpType: operator, Input: []string{input, constant.Name}, Output: []string{output}}
}

// weights returns those of a convolution that has no bias, and their shape.
func (r rewriter) weights(conv *onnx.NodeProto) (values []float32, shape []int64) {
	if len(conv.Input) != 2 || len(r.constants[conv.Input[1]].GetDims()) != 4 {
		return nil, nil
	}
	constant := r.constants[conv.Input[1]]
	for raw := constant.GetRawData(); len(raw) >= 4; raw = raw[4:] {
		values = append(values, math.Float32frombits(binary.LittleEndian.Uint32(raw)))
	}
	return values, constant.GetDims()
}

// factors returns what a convolution multiplies each channel by, if it does no more than that.
func (r rewriter) factors(conv *onnx.NodeProto) []float32 {
	values, shape := r.weights(conv)
	channels := attribute(conv, "group").GetI()
	inPlace := all(attribute(conv, "strides").GetInts(), 1) && all(attribute(conv, "pads").GetInts(), 0)
	if !inPlace || !slices.Equal(shape, []int64{channels, 1, 1, 1}) {
		return nil
	}
	return values
}

// attribute returns nil if the node lacks it.
func attribute(node *onnx.NodeProto, name string) *onnx.AttributeProto {
	for _, a := range node.GetAttribute() {
		if a.GetName() == name {
			return a
		}
	}
	return nil
}

// all reports whether there are values, and each is want.
func all[T comparable](values []T, want T) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(v T) bool { return v != want })
}
