package follower

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Lottery draws indexes, each as often as its weight says. It is safe for concurrent use, which gonum's
// distuv.Categorical is not, since that holds its own source of random numbers.
type Lottery struct{ runningSums []float64 }

// NewLottery takes one weight or more.
func NewLottery(weights []float64) Lottery {
	return Lottery{floats.CumSum(make([]float64, len(weights)), weights)}
}

// Draw returns the index of a weight.
func (l Lottery) Draw(random *rand.Rand) int {
	total := l.runningSums[len(l.runningSums)-1]
	index, _ := slices.BinarySearch(l.runningSums, random.Float64()*total)
	return index
}
