package train

import (
	"math"

	"mien/models/nn"
)

// moments are AdamW's running means of a parameter's gradient and of its square.
// gorgonia's solvers cannot be saved, and its AdamW updates nothing.
type moments struct {
	First, Second []float32
}

// update takes AdamW's step number step, counted from 1.
func (m moments) update(p *nn.Param, gradient []float32, step int, rate, decay float64) {
	const beta1, beta2, epsilon = 0.9, 0.999, 1e-8
	keep := float32(1)
	if p.Role == nn.Weights {
		keep = float32(1 - rate*decay)
	}
	pace := float32(rate / (1 - math.Pow(beta1, float64(step))))
	unbias := float32(1 / (1 - math.Pow(beta2, float64(step))))
	for i, g := range gradient {
		// The tiny terms keep a dead unit's moments above the denormal numbers, which are slow.
		first := beta1*m.First[i] + (1-beta1)*g + 1e-30
		second := beta2*m.Second[i] + (1-beta2)*g*g + 1e-30
		m.First[i], m.Second[i] = first, second
		p.Data[i] = keep*p.Data[i] - pace*first/(float32(math.Sqrt(float64(second*unbias)))+epsilon)
	}
}

// oneCycle returns the share of the peak learning rate at a point of the run, from 0 to 1: a quick
// rise, then half a cosine down to nothing.
func oneCycle(progress float64) float64 {
	const rise, floor = 0.15, 0.04
	if progress < rise {
		return floor + (1-floor)*progress/rise
	}
	return (1 + math.Cos(math.Pi*(progress-rise)/(1-rise))) / 2
}
