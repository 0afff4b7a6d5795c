package nn

import (
	"fmt"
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

// ONNX returns the network as an ONNX file. Its tensors are float32, laid out as batch, channel, row,
// column; the batch size is free.
func (g *Graph) ONNX() []byte { return g.Export(nil, func(*Param) bool { return true }) }

// Export is ONNX with metadata, and with the values of only those parameters that are to be stored.
func (g *Graph) Export(metadata map[string]string, stored func(*Param) bool) []byte {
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
		var inputs []string
		for _, in := range l.In {
			inputs = append(inputs, names[in])
		}
		nodes := operators(l)
		for i, n := range nodes {
			result := names[l]
			if i < len(nodes)-1 {
				result = fmt.Sprintf("%s.step%d", l.Name, i)
			}
			graph, inputs = n.appendTo(graph, inputs, result, stored), []string{result}
		}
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

// node is an ONNX operator. Its constants follow its inputs; one with no name is an optional input left out.
type node struct {
	kind       string
	attributes []message
	constants  []*Param
}

func (n node) appendTo(graph message, inputs []string, result string, stored func(*Param) bool) message {
	m := message{}.text(2, result).text(4, n.kind)
	for _, name := range inputs {
		m = m.text(1, name)
	}
	for _, p := range n.constants {
		if m = m.text(1, p.Name); p.Name != "" && stored(p) {
			graph = graph.bytes(5, initialiser(p))
		}
	}
	for _, a := range n.attributes {
		m = m.bytes(5, a)
	}
	return graph.bytes(1, m)
}

// operators returns the nodes that compute a layer, each from the one before.
func operators(l *Layer) []node {
	down, across := l.Window.Axes()
	window := []message{
		integers("kernel_shape", down.Size, across.Size),
		integers("strides", down.Stride, across.Stride),
		integers("pads", down.Before, across.Before, down.After, across.After),
	}
	indices := func(name string, v ...int) *Param {
		return &Param{Name: l.Name + name, Dims: []int{len(v)}, indices: v}
	}
	shuffle := func(parts []int, order ...int) []node {
		return []node{
			{"Reshape", nil, []*Param{indices(".parts", parts...)}},
			{"Transpose", []message{integers("perm", order...)}, nil},
			{"Reshape", nil, []*Param{indices(".whole", 0, l.C, l.H, l.W)}},
		}
	}
	switch in, n := l.In[0], l.Groups; l.Op {
	case Conv:
		return []node{{"Conv", append(window, attribute("group", 2).number(3, n)), l.Params}}
	case Norm:
		return []node{{"BatchNormalization", []message{attribute("epsilon", 1).float(2, Epsilon)}, l.Params}}
	case MaxPool:
		return []node{{"MaxPool", window, nil}}
	case AveragePool:
		return []node{{"AveragePool", append(window, attribute("count_include_pad", 2).number(3, 1)), nil}}
	case Scale:
		return []node{{"Mul", nil, []*Param{{Name: l.Name + ".factor", Data: []float32{l.Factor}}}}}
	case Upsample:
		scales := &Param{Name: l.Name + ".scales", Dims: []int{4}, Data: []float32{1, 1, 2, 2}}
		return []node{{"Resize", []message{attribute("mode", 3).text(4, "linear")}, []*Param{{}, scales}}}
	case Join:
		return []node{{"Concat", []message{attribute("axis", 2).number(3, 1)}, nil}}
	case Slice:
		return []node{{"Slice", nil, []*Param{indices(".start", l.First), indices(".end", l.First+l.C), indices(".axis", 1)}}}
	case Tiles:
		return shuffle([]int{0, in.C, n, l.H, n, l.W}, 0, 2, 4, 1, 3, 5)
	case Untile:
		return shuffle([]int{0, n, n, l.C, in.H, in.W}, 0, 3, 1, 4, 2, 5)
	}
	// Dropout does nothing once trained.
	return []node{{kind: map[Op]string{ReLU: "Relu", Sigmoid: "Sigmoid", Average: "GlobalAveragePool", Add: "Add", Mul: "Mul", Dropout: "Identity"}[l.Op]}}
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
