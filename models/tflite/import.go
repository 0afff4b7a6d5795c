// Package tflite turns Google's face models into networks of package nn. It knows the ten operators
// that they use, in the forms in which they use them, and is for trusted files only.
package tflite

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/x448/float16"

	"mien/models/nn"
)

// Operator codes.
const (
	opAdd        = 0
	opConv       = 3
	opDepthwise  = 4
	opDequantize = 6
	opMaxPool    = 17
	opReLU       = 19
	opReshape    = 22
	opResize     = 23
	opPad        = 34
	opPReLU      = 54
)

type importer struct {
	tensors, buffers []table
	layers           map[int]*nn.Layer
	graph            *nn.Graph
}

// Input says what image a network takes.
type Input struct {
	// AnySize lets it take an image of any size that its strides divide.
	AnySize bool
	// Signed is set if the file's values run from -1 to 1, and not from 0 to 1.
	Signed bool
}

// Import reads a TFLite file. The network has one input of bytes, "image", and the given names for the
// file's outputs, which stay maps with channels first.
func Import(file []byte, takes Input, outputs ...string) (g *nn.Graph, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("not a TFLite file, or cut off: %v", cause)
		}
	}()
	model := root(file)
	codes, subgraph := model.tables(1), model.tables(2)[0]
	im := importer{tensors: subgraph.tables(0), buffers: model.tables(4), layers: map[int]*nn.Layer{}, graph: &nn.Graph{}}
	g = im.graph
	input := subgraph.ints(1)[0]
	size := im.shape(input)
	shape := nn.Shape{H: size[1], W: size[2], C: size[3]}
	if takes.AnySize {
		shape = nn.Shape{C: shape.C}
	}
	if takes.Signed {
		im.layers[input] = g.Pixels("image", shape, 128, 2.0/255)
	} else {
		im.layers[input] = g.Pixels("image", shape, 0, 1.0/255)
	}
	for _, operator := range subgraph.tables(3) {
		if err := im.add(codes[operator.int(0)].byte(0), operator); err != nil {
			return nil, err
		}
	}
	for i, tensor := range subgraph.ints(2) {
		im.layers[tensor].Output(outputs[i])
	}
	return g, nil
}

func (im importer) add(code int, operator table) error {
	in, out := operator.ints(1), operator.ints(2)[0]
	x := im.layers[in[0]]
	switch code {
	case opDequantize: // of float16 weights, which floats reads as they are
		im.tensors[out] = im.tensors[in[0]]
	case opConv, opDepthwise:
		x = im.conv(x, in, out, operator.table(4), code == opDepthwise)
	case opAdd:
		x = x.Add(im.layers[in[1]])
	case opReLU:
		x = x.ReLU()
	case opPReLU:
		x = prelu(x, im.floats(in[1]))
	case opMaxPool:
		x = x.MaxPool(operator.table(4).int(3))
	case opResize:
		x = x.Upsample()
	case opPad:
		last := im.graph.Layers[len(im.graph.Layers)-1] // the convolution that the result is added to
		x = widen(x, last.In[0], im.shape(out)[3])
	case opReshape: // of an output
	default:
		return fmt.Errorf("TFLite operator %d is not supported", code)
	}
	im.layers[out] = x
	return nil
}

func (im importer) conv(x *nn.Layer, in []int, out int, options table, depthwise bool) *nn.Layer {
	from, to := im.shape(in[0]), im.shape(out)
	w := nn.Window{Size: im.shape(in[1])[1], Stride: options.int(1)}
	padding := max((to[1]-1)*w.Stride+w.Size-from[1], 0)
	w.Before, w.After = padding/2, padding-padding/2

	groups := 1
	if depthwise {
		groups = x.C
	}
	y := x.GroupConv(to[3], groups, w).Biased()
	// TFLite puts the input channel last, and stores a depthwise filter as if it had one output.
	area := w.Size * w.Size
	for i, v := range im.floats(in[1]) {
		channel, tap, filter := i%x.C, i/x.C%area, i/x.C/area
		y.Params[0].Data[(filter*x.C+channel)*area+tap] = v
	}
	copy(y.Params[1].Data, im.floats(in[2]))
	return y
}

// prelu is x + (1−a)·relu(−x). Like widen, it is made of convolutions because any other operator
// makes ONNX Runtime leave its blocked memory layout, which costs four times the arithmetic. This
// form fuses into two passes over the data.
func prelu(x *nn.Layer, a []float32) *nn.Layer {
	negated := x.GroupConv(x.C, x.C, nn.Same(1))
	correction := negated.ReLU().GroupConv(x.C, x.C, nn.Same(1))
	for c, slope := range a {
		negated.Params[0].Data[c], correction.Params[0].Data[c] = -1, 1-slope
	}
	return correction.Add(x)
}

// widen appends channels of zeros. They are a convolution of small, which has the size of x and few channels.
func widen(x, small *nn.Layer, channels int) *nn.Layer {
	return nn.Concat(x, small.Conv(channels-x.C, nn.Same(1)))
}

// shape returns a tensor's batch, rows, columns and channels.
func (im importer) shape(tensor int) []int { return im.tensors[tensor].ints(0) }

func (im importer) floats(tensor int) (values []float32) {
	t := im.tensors[tensor]
	half := t.byte(1) == 1
	for data := im.buffers[t.int(2)].bytes(0); len(data) > 0; {
		if half {
			values, data = append(values, float16.Frombits(binary.LittleEndian.Uint16(data)).Float32()), data[2:]
		} else {
			values, data = append(values, math.Float32frombits(binary.LittleEndian.Uint32(data))), data[4:]
		}
	}
	return values
}
