package nn

import (
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	irVersion = 8
	opset     = 17
	onnxFloat = 1
	onnxInt64 = 7
)

// ONNX returns the network as an ONNX file that carries the given metadata. Its tensors are
// float32, laid out as batch, channel, row, column; the batch size is free.
func (g *Graph) ONNX(metadata map[string]string) []byte {
	names := map[*Layer]string{}
	for _, l := range g.Layers {
		names[l] = l.Name
	}
	for _, out := range g.Outputs {
		names[out.Layer] = out.Name
	}

	graph := message{}.text(2, "mien")
	for _, l := range g.Layers {
		if l.Op == Input {
			graph = graph.bytes(11, valueInfo(l.Name, l.Shape))
			continue
		}
		kind, attributes, constants := operator(l)
		node := message{}.text(2, names[l]).text(4, kind)
		for _, in := range l.In {
			node = node.text(1, names[in])
		}
		for _, p := range slices.Concat(l.Params, constants) {
			node = node.text(1, p.Name)
			if p.Name != "" {
				graph = graph.bytes(5, initialiser(p))
			}
		}
		for _, a := range attributes {
			node = node.bytes(5, a)
		}
		graph = graph.bytes(1, node)
	}
	for _, out := range g.Outputs {
		graph = graph.bytes(12, valueInfo(out.Name, out.Layer.Shape))
	}

	model := message{}.number(1, irVersion).text(2, "mien").bytes(7, graph).bytes(8, message{}.number(2, opset))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		model = model.bytes(14, message{}.text(1, key).text(2, metadata[key]))
	}
	return model
}

// operator returns the ONNX operator of a layer, with the constants that follow its parameters.
// A constant with no name is an optional input left out.
func operator(l *Layer) (kind string, attributes []message, constants []*Param) {
	w := l.Window
	window := []message{
		integers("kernel_shape", w.Size, w.Size),
		integers("strides", w.Stride, w.Stride),
		integers("pads", w.Before, w.Before, w.After, w.After),
	}
	switch l.Op {
	case Conv:
		return "Conv", append(window, attribute("group", 2).number(3, l.Groups)), nil
	case Norm:
		return "BatchNormalization", []message{attribute("epsilon", 1).float(2, Epsilon)}, nil
	case ReLU:
		return "Relu", nil, nil
	case MaxPool:
		return "MaxPool", window, nil
	case Average:
		return "GlobalAveragePool", nil, nil
	case Add:
		return "Add", nil, nil
	case Scale:
		return "Mul", nil, []*Param{{Name: l.Name + ".factor", Data: []float32{l.Factor}}}
	case Upsample:
		scales := &Param{Name: l.Name + ".scales", Dims: []int{4}, Data: []float32{1, 1, 2, 2}}
		return "Resize", []message{attribute("mode", 3).text(4, "linear")}, []*Param{{}, scales}
	case Join:
		return "Concat", []message{attribute("axis", 2).number(3, 1)}, nil
	case Slice:
		index := func(name string, v int) *Param { return &Param{Name: l.Name + name, Dims: []int{1}, indices: []int{v}} }
		return "Slice", nil, []*Param{index(".start", l.First), index(".end", l.First+l.C), index(".axis", 1)}
	default: // Dropout does nothing once trained.
		return "Identity", nil, nil
	}
}

func attribute(name string, kind int) message { return message{}.text(1, name).number(20, kind) }

func integers(name string, values ...int) message {
	m := attribute(name, 7)
	for _, v := range values {
		m = m.number(8, v)
	}
	return m
}

func initialiser(p *Param) message {
	m := message{}.text(8, p.Name)
	for _, d := range p.Dims {
		m = m.number(1, d)
	}
	if p.indices != nil {
		for _, v := range p.indices {
			m = m.number(7, v)
		}
		return m.number(2, onnxInt64)
	}
	raw := make([]byte, 0, 4*len(p.Data))
	for _, v := range p.Data {
		raw = protowire.AppendFixed32(raw, math.Float32bits(v))
	}
	return m.number(2, onnxFloat).bytes(9, raw)
}

func valueInfo(name string, s Shape) message {
	shape := message{}.bytes(1, message{}.text(2, "batch"))
	for _, size := range []int{s.C, s.H, s.W} {
		var dim message // free while it has no value
		if size > 0 {
			dim = dim.number(1, size)
		}
		shape = shape.bytes(1, dim)
	}
	return message{}.text(1, name).bytes(2, message{}.bytes(1, message{}.number(1, onnxFloat).bytes(2, shape)))
}

// message is a protocol buffer under construction. The field numbers above are those of onnx.proto.
type message []byte

func (m message) bytes(field protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

func (m message) text(field protowire.Number, v string) message { return m.bytes(field, []byte(v)) }

func (m message) number(field protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) float(field protowire.Number, v float32) message {
	return protowire.AppendFixed32(protowire.AppendTag(m, field, protowire.Fixed32Type), math.Float32bits(v))
}
