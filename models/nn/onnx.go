package nn

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/advancedclimatesystems/gonnx/onnx"
)

const (
	irVersion = 8
	opset     = 17
	producer  = "mien"
)

// ONNX returns the network as an ONNX file. Its tensors are laid out as batch, channel, row, column, and
// are float32 but for an input of Pixels. The batch size is free.
func (g *Graph) ONNX() []byte { return g.Export(nil, func(*Param) bool { return true }) }

// Export is ONNX with metadata, and with the values of only those parameters that are to be stored.
// It panics if the metadata or a name is not UTF-8.
func (g *Graph) Export(metadata map[string]string, stored func(*Param) bool) []byte {
	file := File{onnx.ModelProto{
		IrVersion:    irVersion,
		ProducerName: producer,
		OpsetImport:  []*onnx.OperatorSetIdProto{{Version: opset}},
		Graph:        g.onnxGraph(stored),
	}}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		file.SetMetadata(key, metadata[key])
	}
	return file.Bytes()
}

func (g *Graph) onnxGraph(stored func(*Param) bool) *onnx.GraphProto {
	graph := &onnx.GraphProto{Name: producer}
	names := map[*Layer]string{}
	for _, l := range g.Layers {
		names[l] = l.Name
	}
	for _, out := range g.Outputs {
		names[out.Layer] = out.Name
		graph.Output = append(graph.Output, valueInfo(out.Name, out.Layer.Shape))
	}
	for _, l := range g.Layers {
		if l.Op == Input {
			input := valueInfo(l.Name, l.Shape)
			if l.Bytes {
				input.GetType().GetTensorType().ElemType = int32(onnx.TensorProto_UINT8)
			}
			graph.Input = append(graph.Input, input)
			continue
		}
		var inputs []string
		for _, in := range l.In {
			inputs = append(inputs, names[in])
		}
		steps := operators(l)
		for i, step := range steps {
			result := names[l]
			if i < len(steps)-1 {
				result = fmt.Sprintf("%s.step%d", l.Name, i)
			}
			step.appendTo(graph, inputs, result, stored)
			inputs = []string{result}
		}
	}
	return graph
}

func (o operator) appendTo(graph *onnx.GraphProto, inputs []string, result string, stored func(*Param) bool) {
	node := &onnx.NodeProto{OpType: o.kind, Attribute: o.attributes, Input: inputs, Output: []string{result}}
	for _, p := range o.constants {
		node.Input = append(node.Input, p.Name)
		if p.Name != "" && stored(p) {
			graph.Initializer = append(graph.Initializer, initialiser(p))
		}
	}
	graph.Node = append(graph.Node, node)
}

func initialiser(p *Param) *onnx.TensorProto {
	tensor := &onnx.TensorProto{Name: p.Name, Dims: int64s(p.Dims)}
	if p.indices != nil {
		tensor.DataType = int32(onnx.TensorProto_INT64)
		tensor.Int64Data = int64s(p.indices)
		return tensor
	}
	if p.bytes != nil {
		tensor.DataType = int32(onnx.TensorProto_UINT8)
		tensor.RawData = p.bytes
		return tensor
	}
	tensor.DataType = int32(onnx.TensorProto_FLOAT)
	tensor.RawData = make([]byte, 0, 4*len(p.Data))
	for _, v := range p.Data {
		tensor.RawData = binary.LittleEndian.AppendUint32(tensor.RawData, math.Float32bits(v))
	}
	return tensor
}

func valueInfo(name string, s Shape) *onnx.ValueInfoProto {
	dims := []*onnx.TensorShapeProto_Dimension{{Value: &onnx.TensorShapeProto_Dimension_DimParam{DimParam: "batch"}}}
	for _, size := range []int{s.C, s.H, s.W} {
		dim := &onnx.TensorShapeProto_Dimension{} // It is free while it has no value.
		if size > 0 {
			dim.Value = &onnx.TensorShapeProto_Dimension_DimValue{DimValue: int64(size)}
		}
		dims = append(dims, dim)
	}
	tensor := &onnx.TypeProto_Tensor{ElemType: int32(onnx.TensorProto_FLOAT), Shape: &onnx.TensorShapeProto{Dim: dims}}
	return &onnx.ValueInfoProto{Name: name, Type: &onnx.TypeProto{Value: &onnx.TypeProto_TensorType{TensorType: tensor}}}
}

func int64s(values []int) []int64 {
	wide := make([]int64, len(values))
	for i, v := range values {
		wide[i] = int64(v)
	}
	return wide
}
