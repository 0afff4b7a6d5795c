// Package autodiff compiles a network to a gorgonia graph, whose heavy operations run on oneDNN.
package autodiff

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"mien/models/nn"
	"mien/models/onednn"
)

// Program runs a network on batches of one size. It works on the network's own parameters, so a
// change to them counts from the next Run. It is for one goroutine at a time.
type Program struct {
	// Learned lists the parameters that have gradients.
	Learned []*nn.Param

	batch    int
	training bool
	bfloat16 bool
	engine   *onednn.Engine
	graph    *gorgonia.ExprGraph
	machine  gorgonia.VM
	nodes    map[*nn.Layer]*gorgonia.Node
	readers  map[*nn.Layer][]*nn.Layer
	// learns is set for the layers that depend on a learned parameter.
	learns map[*nn.Layer]bool
	inputs []input
	masks  []mask
	// result is the loss in training, and the network's first output otherwise.
	result        *gorgonia.Node
	params, grads gorgonia.Nodes
}

// input is the buffer of one of the network's inputs: batch, row, column, channel.
type input struct {
	nn.Shape
	data []float32
}

type mask struct {
	data  []float32
	share float32
}

// Forward compiles the pass that serving makes: no dropout, and stored statistics in Norm layers.
func Forward(network *nn.Graph, batch, threads int) (*Program, error) {
	return newProgram(network, Settings{Batch: batch, Threads: threads}, nil)
}

// Settings say how a training program runs.
type Settings struct {
	Batch, Threads int
	// Fast lets convolutions multiply in bfloat16 on a CPU that has it. Gradients are then right to about 1%.
	Fast bool
}

// Training compiles the sum of some losses, and its gradients.
func Training(network *nn.Graph, settings Settings, losses ...*Loss) (*Program, error) {
	return newProgram(network, settings, losses)
}

func newProgram(network *nn.Graph, settings Settings, losses []*Loss) (*Program, error) {
	p := &Program{
		batch: settings.Batch, training: losses != nil, bfloat16: settings.Fast && onednn.HasBFloat16(),
		engine: onednn.NewEngine(settings.Threads), graph: gorgonia.NewGraph(),
		nodes: map[*nn.Layer]*gorgonia.Node{}, readers: map[*nn.Layer][]*nn.Layer{}, learns: map[*nn.Layer]bool{},
	}
	if err := errors.Join(p.build(network, losses), p.engine.Err()); err != nil {
		p.engine.Close()
		return nil, err
	}
	p.machine = gorgonia.NewTapeMachine(p.graph)
	return p, nil
}

func (p *Program) build(network *nn.Graph, losses []*Loss) (err error) {
	for _, l := range network.Layers {
		for _, in := range l.In {
			p.readers[in], p.learns[l] = append(p.readers[in], l), p.learns[l] || p.learns[in]
		}
		p.learns[l] = p.learns[l] || slices.ContainsFunc(l.Params, (*nn.Param).Learned)
	}
	for _, l := range network.Layers {
		if p.nodes[l], err = p.compile(l); err != nil {
			return fmt.Errorf("layer %s: %w", l.Name, err)
		}
	}
	if !p.training {
		p.result = p.nodes[network.Outputs[0].Layer]
		return nil
	}
	for i, loss := range losses {
		term, err := p.term(i, loss)
		if err == nil && i > 0 {
			term, err = gorgonia.Add(p.result, term)
		}
		if p.result = term; err != nil {
			return err
		}
	}
	p.grads, err = gorgonia.Grad(p.result, p.params...)
	return err
}

// variable adds a node whose values the caller writes into the returned buffer.
func (p *Program) variable(name string, shape ...int) (*gorgonia.Node, []float32) {
	t := newTensor(shape...)
	return gorgonia.NodeFromAny(p.graph, t, gorgonia.WithName(name)), t.Float32s()
}

func (p *Program) learn(param *nn.Param) *gorgonia.Node {
	t := tensor.New(tensor.WithShape(param.Dims...), tensor.WithBacking(param.Data))
	node := gorgonia.NodeFromAny(p.graph, t, gorgonia.WithName(param.Name))
	p.Learned, p.params = append(p.Learned, param), append(p.params, node)
	return node
}

// Put sets a member of the batch. values has each of the network's inputs in turn, channels first.
// Different members may be set at once.
func (p *Program) Put(place int, values []float32) {
	for _, in := range p.inputs {
		sample, pixels := in.data[place*in.Len():][:in.Len()], in.H*in.W
		for c := range in.C {
			for i, v := range values[c*pixels:][:pixels] {
				sample[i*in.C+c] = v
			}
		}
		values = values[in.Len():]
	}
}

// Drop draws the values that dropout removes from now on.
func (p *Program) Drop(random *rand.Rand) {
	for _, m := range p.masks {
		for i := range m.data {
			m.data[i] = 0
			if random.Float32() >= m.share {
				m.data[i] = 1 / (1 - m.share)
			}
		}
	}
}

// Run computes the graph on the current inputs. Its results are valid until the next Run.
func (p *Program) Run() error {
	p.machine.Reset()
	return p.machine.RunAll()
}

// Output returns a Forward program's result.
func (p *Program) Output() []float32 { return floats(p.result.Value()) }

// Loss returns a Training program's result.
func (p *Program) Loss() float32 { return p.result.Value().Data().(float32) }

// Gradient returns the gradient of the loss for Learned[i].
func (p *Program) Gradient(i int) []float32 { return floats(p.grads[i].Value()) }

// Close frees the kernels.
func (p *Program) Close() { p.engine.Close() }
