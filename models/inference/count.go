package inference

import (
	"maps"
	"sync"
)

// Batches counts the runs of a network on a GPU.
type Batches struct {
	Runs float64
	// Samples counts what callers gave, and Places the padding too.
	Samples, Places float64
}

// Plus returns b with a multiple of other added to it.
func (b Batches) Plus(times float64, other Batches) Batches {
	return Batches{b.Runs + times*other.Runs, b.Samples + times*other.Samples, b.Places + times*other.Places}
}

var gathered = struct {
	sync.Mutex
	byOutput map[string]Batches
}{byOutput: map[string]Batches{}}

// Gathered returns what this process has run on a GPU, by the name of each network's first output.
func Gathered() map[string]Batches {
	gathered.Lock()
	defer gathered.Unlock()
	return maps.Clone(gathered.byOutput)
}

func count(output string, samples, places int) {
	gathered.Lock()
	defer gathered.Unlock()
	gathered.byOutput[output] = gathered.byOutput[output].Plus(1, Batches{1, float64(samples), float64(places)})
}
