package autodiff

import (
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"mien/models/nn"
)

// Measure returns the loss of one pixel's channels against their targets, and writes its gradient.
type Measure func(values, targets, gradient []float32) float32

// CrossEntropy is that of logits against a distribution over the classes.
func CrossEntropy(logits, targets, gradient []float32) (loss float32) {
	copy(gradient, logits)
	nn.Softmax(gradient)
	for i, share := range targets {
		loss -= share * float32(math.Log(float64(gradient[i])+1e-30))
		gradient[i] -= share
	}
	return loss
}

// Absolute is the sum of the differences' sizes.
func Absolute(values, targets, gradient []float32) (loss float32) {
	for i, v := range values {
		gradient[i] = float32(math.Copysign(1, float64(v-targets[i])))
		loss += gradient[i] * (v - targets[i])
	}
	return loss
}

// HalfSquare is half of the squared distance.
func HalfSquare(values, targets, gradient []float32) (loss float32) {
	for i, v := range values {
		gradient[i] = v - targets[i]
		loss += gradient[i] * gradient[i] / 2
	}
	return loss
}

// Loss is a term of what training lowers: Weight times the mean of a measure over a layer's pixels.
type Loss struct {
	Of      *nn.Layer
	Measure Measure
	Weight  float32
	// Targets is laid out as batch, row, column, channel. The caller fills it before each Run, or
	// else in Seen, which if set is shown the layer's values just before they are measured.
	Targets []float32
	Seen    func(values []float32)
}

func (p *Program) term(number int, l *Loss) (*gorgonia.Node, error) {
	channels, gradient := l.Of.C, make([]float32, p.batch*l.Of.Len())
	o := &op{name: fmt.Sprint("loss", number), inputs: gorgonia.Nodes{p.nodes[l.Of]}, out: newTensor(len(gradient) / channels)}
	o.forward = func(x [][]float32, losses []float32) error {
		if l.Seen != nil {
			l.Seen(x[0])
		}
		for i := range losses {
			at := i * channels
			losses[i] = l.Weight * l.Measure(x[0][at:][:channels], l.Targets[at:][:channels], gradient[at:][:channels])
		}
		return nil
	}
	o.backward = func(_ [][]float32, dy []float32, dx [][]float32) error {
		for i, g := range gradient {
			dx[0][i] = l.Weight * dy[i/channels] * g
		}
		return nil
	}
	losses, err := o.apply()
	if err != nil {
		return nil, err
	}
	return gorgonia.Mean(losses)
}
