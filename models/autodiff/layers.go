package autodiff

import (
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"mien/models/nn"
	"mien/models/onednn"
)

// momentum is the weight of each batch in a Norm layer's running mean and variance.
const momentum = 0.1

// compile adds the nodes of one layer, and returns its result.
func (p *Program) compile(l *nn.Layer) (*gorgonia.Node, error) {
	if l.Op == nn.Input {
		node, data := p.variable(l.Name, p.batch, l.H, l.W, l.C)
		p.inputs = append(p.inputs, input{l.Shape, data})
		return node, nil
	}
	x := p.nodes[l.In[0]]
	switch l.Op {
	case nn.Conv:
		return p.conv(l).apply()
	case nn.Norm:
		return p.norm(l).apply()
	case nn.MaxPool, nn.Average:
		return p.resample(l, p.engine.Pool(p.batch, l)).apply()
	case nn.Upsample:
		return p.resample(l, p.engine.Upsample(p.batch, l)).apply()
	case nn.Tiles, nn.Untile:
		return p.tiles(l).apply()
	case nn.Join, nn.Slice:
		return p.rearrange(l).apply()
	case nn.ReLU:
		if p.rectified(l.In[0]) {
			return x, nil
		}
		return p.rectify(l).apply()
	case nn.Add, nn.Mul:
		if l.In[1].Shape != l.Shape {
			return p.broadcast(l).apply()
		} else if l.Op == nn.Mul {
			return gorgonia.HadamardProd(x, p.nodes[l.In[1]])
		}
		return gorgonia.Add(x, p.nodes[l.In[1]])
	case nn.Scale:
		return gorgonia.Mul(x, gorgonia.NewConstant(l.Factor))
	case nn.Dropout:
		if !p.training {
			return x, nil
		}
		node, data := p.variable(l.Name, x.Shape()...)
		p.masks = append(p.masks, mask{data, l.Factor})
		return gorgonia.HadamardProd(x, node)
	default:
		return nil, fmt.Errorf("%s layers can be served but not trained", l.Op)
	}
}

// rectified reports whether l is a Norm that only a ReLU reads. One kernel then does both.
func (p *Program) rectified(l *nn.Layer) bool {
	readers := p.readers[l]
	return l.Op == nn.Norm && len(readers) == 1 && readers[0].Op == nn.ReLU
}

// op starts the operation of a layer: its inputs are the layers before it, then its learned parameters.
// An input in which nothing is learned needs no gradient.
func (p *Program) op(l *nn.Layer) *op {
	o := &op{name: l.Name, out: newTensor(p.batch, l.H, l.W, l.C), constant: map[int]bool{}}
	for i, in := range l.In {
		o.inputs, o.constant[i] = append(o.inputs, p.nodes[in]), !p.learns[in]
	}
	for _, param := range l.Params {
		if param.Learned() {
			o.inputs = append(o.inputs, p.learn(param))
		}
	}
	return o
}

func (p *Program) conv(l *nn.Layer) *op {
	// Rounding costs a copy, which only a layer with many products for each value repays. The last
	// layers of a network have few, and so stay exact.
	heavy := l.Groups == 1 && l.In[0].C >= 16 && l.H > 1
	o := p.op(l)
	k := p.engine.Conv(p.batch, l, p.bfloat16 && heavy)
	weights, bias := l.Params[0], l.Params[len(l.Params)-1]
	o.forward = func(x [][]float32, y []float32) error { return k.Forward.Run(x[0], y, weights.Data, bias.Data) }
	o.backward = func(x [][]float32, dy []float32, dx [][]float32) (err error) {
		if weights.Learned() {
			err = k.ParamsGrad.Run(x[0], dy, dx[1], dx[len(dx)-1])
		}
		if err == nil && dx[0] != nil {
			err = k.InputGrad.Run(dy, weights.Data, dx[0])
		}
		return err
	}
	return o
}

func (p *Program) norm(l *nn.Layer) *op {
	scale, shift := l.Params[0], l.Params[1]
	training := p.training && scale.Learned()
	o, k := p.op(l), p.engine.Norm(p.batch, l, p.rectified(l), training)
	o.constant[0] = o.constant[0] && !scale.Learned() // The kernel always gives all three gradients.
	runningMean, runningVariance := l.Params[2].Data, l.Params[3].Data
	mean, variance := runningMean, runningVariance
	if training {
		mean, variance = make([]float32, l.C), make([]float32, l.C)
	}
	o.forward = func(x [][]float32, y []float32) error {
		err := k.Forward.Run(x[0], y, scale.Data, shift.Data, mean, variance, k.Notes)
		for c := range mean { // no change outside training, where the two are the same
			runningMean[c] += momentum * (mean[c] - runningMean[c])
			runningVariance[c] += momentum * (variance[c] - runningVariance[c])
		}
		return err
	}
	o.backward = func(x [][]float32, dy []float32, dx [][]float32) error {
		if !scale.Learned() {
			return errors.New("gradients cannot pass through a frozen norm layer")
		}
		return k.Backward.Run(x[0], dy, scale.Data, mean, variance, dx[0], dx[1], dx[2], k.Notes)
	}
	return o
}

func (p *Program) resample(l *nn.Layer, k onednn.Pair) *op {
	o := p.op(l)
	o.forward = func(x [][]float32, y []float32) error { return k.Forward.Run(x[0], y, k.Notes) }
	o.backward = func(_ [][]float32, dy []float32, dx [][]float32) error {
		return k.Backward.Run(dy, dx[0], k.Notes)
	}
	return o
}
