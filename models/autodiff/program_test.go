package autodiff_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/models/autodiff"
	"mien/models/expression"
	"mien/models/inference"
	"mien/models/nn"
	"mien/models/onednn"
)

// everyLayer uses each trainable layer and option, with a value that two layers read.
func everyLayer() *nn.Graph {
	g := &nn.Graph{}
	x := g.Input("x", nn.Shape{C: 3, H: 12, W: 12}).Channels(1, 2).Conv(8, nn.Same(3)).Norm().ReLU().MaxPool(2)
	branch := x.GroupConv(8, 8, nn.Same(3)).Biased().ReLU().GroupConv(8, 2, nn.Same(1)).Norm()
	nn.Concat(x.Sub(branch), x.Channels(2, 3), x).Conv(16, nn.Window{Size: 3, Stride: 2, After: 1}).Average().Dropout(0.25).Dense(3).Output("logits")
	return g
}

// attention uses the rest. It has few kinks, at which finite differences go wrong.
func attention() *nn.Graph {
	g := &nn.Graph{}
	x := g.Input("x", nn.Shape{C: 2, H: 6, W: 6}).Conv(2, nn.Same(3))
	tiles := x.Tiles(3)
	attended := tiles.Mul(tiles.Average()).Add(tiles.GroupConv(18, 9, nn.Same(3)).Average()).Untile(3)
	coarse := x.Pool(nn.MaxPool, nn.Same(3).Every(2)).Upsample().Mul(x)
	nn.Concat(attended, coarse).Flat(4).Scale(0.2).Dense(3).Output("logits")
	return g
}

// scatter moves the parameters off their starting values, where 0 and 1 would hide mistakes.
func scatter(g *nn.Graph, random *rand.Rand) {
	g.Initialise(random)
	for _, p := range g.Params() {
		for i := range p.Data {
			if p.Role == nn.Weights {
				p.Data[i] *= 2.4 // keeps the signal's size through a deep network
			} else {
				p.Data[i] += 0.4 * (random.Float32() - 0.5)
			}
		}
	}
}

// fill puts random samples in the program, and returns them as ONNX Runtime takes them.
func fill(p *autodiff.Program, g *nn.Graph, batch int, random *rand.Rand) []inference.Tensor {
	tensors := make([]inference.Tensor, len(g.Inputs()))
	for place := range batch {
		var values []float32
		for i, in := range g.Inputs() {
			tensors[i].Resize(batch, in.C, in.H, in.W)
			for j := range in.Len() {
				tensors[i].Sample(place)[j] = float32(random.NormFloat64())
			}
			values = append(values, tensors[i].Sample(place)...)
		}
		p.Put(place, values)
	}
	return tensors
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	g, targets := everyLayer(), []float32{1, 0, 0, 0.2, 0.8, 0, 0, 0, 1, 0.3, 0.3, 0.4}
	checkGradients(t, g, 11, &autodiff.Loss{Of: g.Outputs[0].Layer, Measure: autodiff.CrossEntropy, Weight: 1, Targets: targets})
	g = attention()
	logits := g.Outputs[0].Layer
	checkGradients(t, g, 5, &autodiff.Loss{Of: logits, Measure: autodiff.Absolute, Weight: 0.5, Targets: targets},
		&autodiff.Loss{Of: logits.In[0], Measure: autodiff.HalfSquare, Weight: 2, Targets: make([]float32, 4*4)})
}

func checkGradients(t *testing.T, g *nn.Graph, learned int, losses ...*autodiff.Loss) {
	random := rand.New(rand.NewPCG(1, 2))
	scatter(g, random)
	p, err := autodiff.Training(g, autodiff.Settings{Batch: 4, Threads: 1}, losses...)
	require.NoError(t, err)
	defer p.Close()
	fill(p, g, 4, random)
	p.Drop(random)
	loss := func() float64 {
		require.NoError(t, p.Run())
		return float64(p.Loss())
	}

	require.Len(t, p.Learned, learned)
	for i, param := range p.Learned {
		loss()
		gradient := append([]float32(nil), p.Gradient(i)...)
		var difference, size float64
		for j := 0; j < len(param.Data); j += 1 + len(param.Data)/40 {
			const step = 2e-4
			value := param.Data[j]
			param.Data[j] = value + step
			above := loss()
			param.Data[j] = value - step
			below := loss()
			param.Data[j] = value
			numeric := (above - below) / (2 * step)
			difference, size = math.Hypot(difference, numeric-float64(gradient[j])), math.Hypot(size, numeric)
		}
		require.Less(t, difference/size, 0.03, param.Name)
	}
}

func TestFastGradientsAreCloseToExactOnes(t *testing.T) {
	g := &nn.Graph{}
	x := g.Input("x", nn.Shape{C: 1, H: 8, W: 8}).Conv(16, nn.Same(3))
	x.Conv(24, nn.Same(3).Every(2)).Biased().Conv(16, nn.Same(3)).Flat(3).Output("y")
	scatter(g, rand.New(rand.NewPCG(1, 2)))
	gradients := func(fast bool) (all [][]float32) {
		loss := &autodiff.Loss{Of: g.Outputs[0].Layer, Measure: autodiff.HalfSquare, Weight: 1, Targets: make([]float32, 4*3)}
		p, err := autodiff.Training(g, autodiff.Settings{Batch: 4, Threads: 1, Fast: fast}, loss)
		require.NoError(t, err)
		defer p.Close()
		fill(p, g, 4, rand.New(rand.NewPCG(3, 4)))
		require.NoError(t, p.Run())
		for i := range p.Learned {
			all = append(all, p.Gradient(i))
		}
		return all
	}
	exact := gradients(false)
	for i, fast := range gradients(true) {
		var difference, size float64
		for j, v := range exact[i] {
			difference = math.Hypot(difference, float64(fast[j]-v))
			size = math.Hypot(size, float64(v))
		}
		require.Less(t, difference/size, 0.02)
		require.Equal(t, onednn.HasBFloat16(), difference > 0)
	}
}

func TestForwardPassMatchesONNXRuntime(t *testing.T) {
	graphs := map[string]*nn.Graph{"every layer": everyLayer(), "attention": attention()}
	for _, name := range []string{"dual-channel", expression.Compact, "affemonet", "pal", "derl"} {
		network, err := expression.New(expression.Design{Name: name, Size: 48, Labels: []string{"a", "b", "c"}})
		require.NoError(t, err)
		graphs[name] = network.Graph
	}
	for name, g := range graphs {
		t.Run(name, func(t *testing.T) {
			const batch = 3
			random := rand.New(rand.NewPCG(3, 4))
			scatter(g, random)
			p, err := autodiff.Forward(g, batch, 1)
			require.NoError(t, err)
			defer p.Close()
			inputs := fill(p, g, batch, random)
			require.NoError(t, p.Run())

			var names []string
			for _, in := range g.Inputs() {
				names = append(names, in.Name)
			}
			session, err := inference.Open(g.ONNX(), inference.CPU, names, []string{"logits"})
			require.NoError(t, err)
			defer session.Close()
			logits := make([]inference.Tensor, 1)
			logits[0].Resize(batch, 3, 1, 1)
			require.NoError(t, session.Run(inputs, logits))

			require.InDeltaSlice(t, p.Output(), logits[0].Data, 1e-4*max(1, math.Abs(float64(logits[0].Data[0]))))
			require.Greater(t, math.Abs(float64(logits[0].Data[0]-logits[0].Data[3])), 1e-3, "the input must matter")
		})
	}
}

func TestUntrainableLayerIsNamed(t *testing.T) {
	g := &nn.Graph{}
	g.Input("x", nn.Shape{C: 1, H: 4, W: 4}).Sigmoid().Output("y")
	_, err := autodiff.Forward(g, 2, 1)
	require.ErrorContains(t, err, "sigmoid1")
}
