package nn

import "github.com/advancedclimatesystems/gonnx/onnx"

// operator is an ONNX operator. Its constants follow its inputs; one with no name is an optional input left out.
type operator struct {
	kind       string
	attributes attributes
	constants  []*Param
}

type attributes []*onnx.AttributeProto

// plainOperators names the operator of each layer that has no settings. Dropout does nothing once trained.
var plainOperators = map[Op]string{
	ReLU: "Relu", Sigmoid: "Sigmoid", Average: "GlobalAveragePool", Add: "Add", Mul: "Mul", Dropout: "Identity",
}

// operators returns the operators that compute a layer, each from the one before.
func operators(l *Layer) []operator {
	down, across := l.Window.Axes()
	window := attributes{
		integers("kernel_shape", down.Size, across.Size),
		integers("strides", down.Stride, across.Stride),
		integers("pads", down.Before, across.Before, down.After, across.After),
	}
	indices := func(name string, v ...int) *Param {
		return &Param{Name: l.Name + name, Dims: []int{len(v)}, indices: v}
	}
	shuffle := func(parts []int, order ...int) []operator {
		return []operator{
			{"Reshape", nil, []*Param{indices(".parts", parts...)}},
			{"Transpose", attributes{integers("perm", order...)}, nil},
			{"Reshape", nil, []*Param{indices(".whole", 0, l.C, l.H, l.W)}},
		}
	}
	in := l.In[0]
	switch l.Op {
	case Conv:
		return []operator{{"Conv", append(window, integer("group", l.Groups)), l.Params}}
	case Norm:
		epsilon := &onnx.AttributeProto{Name: "epsilon", Type: onnx.AttributeProto_FLOAT, F: Epsilon}
		return []operator{{"BatchNormalization", attributes{epsilon}, l.Params}}
	case MaxPool:
		return []operator{{"MaxPool", window, nil}}
	case AveragePool:
		return []operator{{"AveragePool", append(window, integer("count_include_pad", 1)), nil}}
	case Scale:
		return []operator{{"Mul", nil, []*Param{{Name: l.Name + ".factor", Data: []float32{l.Factor}}}}}
	case Levels:
		factor := &Param{Name: l.Name + ".factor", Data: []float32{l.Factor}}
		zero := &Param{Name: l.Name + ".zero", bytes: []byte{l.Zero}}
		return []operator{{"DequantizeLinear", nil, []*Param{factor, zero}}}
	case Upsample:
		mode := &onnx.AttributeProto{Name: "mode", Type: onnx.AttributeProto_STRING, S: []byte("linear")}
		scales := &Param{Name: l.Name + ".scales", Dims: []int{4}, Data: []float32{1, 1, 2, 2}}
		return []operator{{"Resize", attributes{mode}, []*Param{{}, scales}}}
	case Join:
		return []operator{{"Concat", attributes{integer("axis", 1)}, nil}}
	case Slice:
		bounds := []*Param{indices(".start", l.First), indices(".end", l.First+l.C), indices(".axis", 1)}
		return []operator{{"Slice", nil, bounds}}
	case Tiles:
		return shuffle([]int{0, in.C, l.Groups, l.H, l.Groups, l.W}, 0, 2, 4, 1, 3, 5)
	case Untile:
		return shuffle([]int{0, l.Groups, l.Groups, l.C, in.H, in.W}, 0, 3, 1, 4, 2, 5)
	}
	return []operator{{kind: plainOperators[l.Op]}}
}

func integer(name string, value int) *onnx.AttributeProto {
	return &onnx.AttributeProto{Name: name, Type: onnx.AttributeProto_INT, I: int64(value)}
}

func integers(name string, values ...int) *onnx.AttributeProto {
	return &onnx.AttributeProto{Name: name, Type: onnx.AttributeProto_INTS, Ints: int64s(values)}
}
