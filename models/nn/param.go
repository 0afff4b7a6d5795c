package nn

import (
	"math"
	"math/rand/v2"
)

// Role says how a parameter starts and how training treats it.
type Role int

// The roles. Only Weights decay; Mean and Variance are measured, not learned.
const (
	Weights Role = iota
	Gain
	Offset
	Mean
	Variance
)

// Param is a tensor that a network stores.
type Param struct {
	Name string
	Role Role
	Dims []int
	Data []float32
	// Frozen keeps training from changing it.
	Frozen bool
	// indices stands in for Data in an exported constant of integers.
	indices []int
	// bytes does so in one of bytes.
	bytes []byte
}

// Learned reports whether gradients change p.
func (p *Param) Learned() bool { return p.Role != Mean && p.Role != Variance && !p.Frozen }

func (x *Layer) param(name string, role Role, dims ...int) {
	n := 1
	for _, d := range dims {
		n *= d
	}
	x.Params = append(x.Params, &Param{Name: x.Name + "." + name, Role: role, Dims: dims, Data: make([]float32, n)})
}

// Params returns every parameter, in the order of the layers.
func (g *Graph) Params() []*Param {
	var params []*Param
	for _, l := range g.Layers {
		params = append(params, l.Params...)
	}
	return params
}

// Freeze keeps training from changing the graph's parameters.
func (g *Graph) Freeze() {
	for _, p := range g.Params() {
		p.Frozen = true
	}
}

// Share makes each parameter that has a namesake in another graph use that one's memory.
func (g *Graph) Share(with *Graph) {
	data := map[string][]float32{}
	for _, p := range with.Params() {
		data[p.Name] = p.Data
	}
	for _, p := range g.Params() {
		if shared, ok := data[p.Name]; ok {
			p.Data = shared
		}
	}
}

// Initialise gives the parameters their starting values. Weights are uniform within ±1/√(fan-in).
func (g *Graph) Initialise(random *rand.Rand) {
	for _, p := range g.Params() {
		bound := float32(math.Sqrt(float64(p.Dims[0]) / float64(len(p.Data))))
		for i := range p.Data {
			switch p.Role {
			case Weights:
				p.Data[i] = bound * (2*random.Float32() - 1)
			case Gain, Variance:
				p.Data[i] = 1
			case Offset, Mean:
				p.Data[i] = 0
			}
		}
	}
}
