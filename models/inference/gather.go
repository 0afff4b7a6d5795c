package inference

import (
	"math/bits"
	"slices"
	"sync"
)

// mostValues bounds the inputs of a batch of several callers.
const mostValues = 16 << 20

// gatherer joins the runs that wait for a GPU into batches. A batch is padded to a power of two, because
// a GPU plans anew for each shape. Its callers do its work in two lanes, so that one batch is filled
// while the other runs.
type gatherer struct {
	run   func(inputs, outputs []Tensor) error
	lanes chan *lane

	mutex   sync.Mutex
	waiting []*request
}

// request is one caller's run.
type request struct {
	inputs, outputs []Tensor
	done            chan error
}

func (r *request) samples() int { return r.inputs[0].Shape[0] }

// lane is the memory of a batch.
type lane struct{ inputs, outputs []Tensor }

func newGatherer(run func(inputs, outputs []Tensor) error) *gatherer {
	g := &gatherer{run: run, lanes: make(chan *lane, 2)}
	for range cap(g.lanes) {
		g.lanes <- new(lane)
	}
	return g
}

func (g *gatherer) submit(inputs, outputs []Tensor) error {
	r := &request{inputs, outputs, make(chan error, 1)}
	g.mutex.Lock()
	g.waiting = append(g.waiting, r)
	g.mutex.Unlock()
	for {
		select {
		case err := <-r.done:
			return err
		case l := <-g.lanes:
			batch := g.take()
			if batch != nil {
				l.serve(batch, g.run)
			}
			if g.lanes <- l; batch == nil { // The other lane has it.
				return <-r.done
			}
		}
	}
}

// take returns the oldest request, and those of its shape that fit in with it.
func (g *gatherer) take() (batch []*request) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	values := 0
	g.waiting = slices.DeleteFunc(g.waiting, func(r *request) bool {
		first := r.inputs[0]
		if batch != nil && ([3]int(first.Shape[1:]) != [3]int(batch[0].inputs[0].Shape[1:]) || values+len(first.Data) > mostValues) {
			return false
		}
		batch, values = append(batch, r), values+len(first.Data)
		return true
	})
	return batch
}

func (l *lane) serve(batch []*request, run func(inputs, outputs []Tensor) error) {
	samples := 0
	for _, r := range batch {
		samples += r.samples()
	}
	padded := 1 << bits.Len(uint(samples-1))
	l.inputs, l.outputs = like(l.inputs, batch[0].inputs, padded), like(l.outputs, batch[0].outputs, padded)
	at := 0
	for _, r := range batch {
		for i, t := range r.inputs {
			copy(l.inputs[i].from(at), t.Data)
		}
		at += r.samples()
	}
	err := run(l.inputs, l.outputs)
	at = 0
	for _, r := range batch {
		for i, t := range r.outputs {
			copy(t.Data, l.outputs[i].from(at))
		}
		at += r.samples()
		r.done <- err
	}
}

// like returns tensors with the shapes of others but for the batch, in the memory of old.
func like(old, others []Tensor, batch int) []Tensor {
	if old == nil {
		old = make([]Tensor, len(others))
	}
	for i, t := range others {
		old[i].Resize(batch, t.Shape[1], t.Shape[2], t.Shape[3])
	}
	return old
}
