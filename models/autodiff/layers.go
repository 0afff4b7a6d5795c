package autodiff

import (
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"mien/models/nn"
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
		return p.pool(l).apply()
	case nn.Join, nn.Slice:
		return p.rearrange(l).apply()
	case nn.ReLU:
		if p.rectified(l.In[0]) {
			return x, nil
		}
		return gorgonia.Rectify(x)
	case nn.Add:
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

// op starts the operation of a layer: its inputs are the layer before it, then its learned parameters.
func (p *Program) op(l *nn.Layer) *op {
	o := &op{name: l.Name, inputs: gorgonia.Nodes{p.nodes[l.In[0]]}, out: newTensor(p.batch, l.H, l.W, l.C)}
	for _, param := range l.Params {
		if param.Learned() {
			o.inputs = append(o.inputs, p.learn(param))
		}
	}
	return o
}

func (p *Program) conv(l *nn.Layer) *op {
	o, k := p.op(l), p.engine.Conv(p.batch, l)
	o.constant = map[int]bool{0: given(l.In[0])}
	bias := len(l.Params)
	o.forward = func(x [][]float32, y []float32) error { return k.Forward.Run(x[0], y, x[1], x[bias]) }
	o.backward = func(x [][]float32, dy []float32, dx [][]float32) error {
		if err := k.ParamsGrad.Run(x[0], dy, dx[1], dx[bias]); err != nil || dx[0] == nil {
			return err
		}
		return k.InputGrad.Run(dy, x[1], dx[0])
	}
	return o
}

// given reports whether a layer holds nothing that is learned, and so needs no gradient.
func given(l *nn.Layer) bool { return l.Op == nn.Input || l.Op == nn.Slice && given(l.In[0]) }

// rearrange copies channels: a Join's from each input in turn, and a Slice's from within its one.
func (p *Program) rearrange(l *nn.Layer) *op {
	o := p.op(l)
	for _, in := range l.In[1:] {
		o.inputs = append(o.inputs, p.nodes[in])
	}
	each := func(inputs [][]float32, output []float32, move func(in, out []float32)) {
		at := 0
		for i, in := range l.In {
			n := min(in.C, l.C)
			for pixel := range len(output) / l.C {
				move(inputs[i][pixel*in.C+l.First:][:n], output[pixel*l.C+at:][:n])
			}
			at += n
		}
	}
	o.forward = func(x [][]float32, y []float32) error {
		each(x, y, func(in, out []float32) { copy(out, in) })
		return nil
	}
	o.backward = func(_ [][]float32, dy []float32, dx [][]float32) error {
		clear(dx[0])
		each(dx, dy, func(in, out []float32) { copy(in, out) })
		return nil
	}
	return o
}

func (p *Program) norm(l *nn.Layer) *op {
	o, k := p.op(l), p.engine.Norm(p.batch, l, p.rectified(l), p.training)
	runningMean, runningVariance := l.Params[2].Data, l.Params[3].Data
	mean, variance := runningMean, runningVariance
	if p.training {
		mean, variance = make([]float32, l.C), make([]float32, l.C)
	}
	o.forward = func(x [][]float32, y []float32) error {
		err := k.Forward.Run(x[0], y, x[1], x[2], mean, variance, k.Notes)
		for c := range mean { // no change outside training, where the two are the same
			runningMean[c] += momentum * (mean[c] - runningMean[c])
			runningVariance[c] += momentum * (variance[c] - runningVariance[c])
		}
		return err
	}
	o.backward = func(x [][]float32, dy []float32, dx [][]float32) error {
		return k.Backward.Run(x[0], dy, x[1], mean, variance, dx[0], dx[1], dx[2], k.Notes)
	}
	return o
}

func (p *Program) pool(l *nn.Layer) *op {
	o, k := p.op(l), p.engine.Pool(p.batch, l)
	o.forward = func(x [][]float32, y []float32) error { return k.Forward.Run(x[0], y, k.Notes) }
	o.backward = func(_ [][]float32, dy []float32, dx [][]float32) error {
		return k.Backward.Run(dy, dx[0], k.Notes)
	}
	return o
}

// crossEntropy gives each sample's loss: that of its logits against a distribution over the classes.
func crossEntropy(logits, targets *gorgonia.Node) *op {
	batch, classes := targets.Shape()[0], targets.Shape()[1]
	probabilities := make([]float32, batch*classes)
	return &op{
		name: "cross-entropy", inputs: gorgonia.Nodes{logits, targets}, out: newTensor(batch),
		constant: map[int]bool{1: true},
		forward: func(x [][]float32, losses []float32) error {
			copy(probabilities, x[0])
			clear(losses)
			for n := range losses {
				nn.Softmax(probabilities[n*classes:][:classes])
			}
			for i, share := range x[1] {
				losses[i/classes] -= share * float32(math.Log(float64(probabilities[i])+1e-30))
			}
			return nil
		},
		backward: func(x [][]float32, dy []float32, dx [][]float32) error {
			for i, share := range x[1] {
				dx[0][i] = dy[i/classes] * (probabilities[i] - share)
			}
			return nil
		},
	}
}
