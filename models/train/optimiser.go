package train

import (
	"math"

	"mien/models/autodiff"
	"mien/models/nn"
)

// The optimisers. gorgonia's own cannot be saved, and its AdamW updates nothing.
const (
	sgd   = "SGD"
	adam  = "Adam"
	adamW = "AdamW"
)

// moments are the running means of a parameter's gradient and of its square.
type moments struct {
	First, Second []float32
}

func newMoments(g *nn.Graph) map[string]moments {
	all := map[string]moments{}
	for _, p := range g.Params() {
		if p.Learned() {
			all[p.Name] = moments{make([]float32, len(p.Data)), make([]float32, len(p.Data))}
		}
	}
	return all
}

// step moves a program's parameters along their gradients, times sign. It is step number of total, from 1.
func (m Method) step(program *autodiff.Program, state map[string]moments, number, total int, sign float32) {
	const beta2, epsilon = 0.999, 1e-8
	rate, beta1 := m.rate(float64(number-1)/float64(total)), float32(m.Momentum)
	pace := float32(rate / (1 - math.Pow(m.Momentum, float64(number))))
	unbias := float32(1 / (1 - math.Pow(beta2, float64(number))))
	for j, p := range program.Learned {
		keep, pull, firsts, seconds := float32(1), float32(0), state[p.Name].First, state[p.Name].Second
		if p.Role == nn.Weights && m.Optimiser == adamW {
			keep = float32(1 - rate*m.Decay)
		} else if p.Role == nn.Weights {
			pull = float32(m.Decay)
		}
		// The tiny terms keep a dead unit's moments above the denormal numbers, which are slow.
		if m.Optimiser == sgd {
			for i, g := range program.Gradient(j) {
				firsts[i] = beta1*firsts[i] + sign*g + pull*p.Data[i] + 1e-30
				p.Data[i] -= float32(rate) * firsts[i]
			}
			continue
		}
		for i, g := range program.Gradient(j) {
			g = sign*g + pull*p.Data[i]
			first, second := beta1*firsts[i]+(1-beta1)*g+1e-30, beta2*seconds[i]+(1-beta2)*g*g+1e-30
			firsts[i], seconds[i] = first, second
			p.Data[i] = keep*p.Data[i] - pace*first/(float32(math.Sqrt(float64(second*unbias)))+epsilon)
		}
	}
}
