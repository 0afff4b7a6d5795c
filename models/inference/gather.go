package inference

import (
	"math/bits"
	"runtime"
	"slices"
	"sync"
)

// MostValues bounds the first input of a batch that several callers share, and so a GPU's working memory.
// It is 1,024 of the follower's crops, or 12 of the detector's views.
const MostValues = 4 << 20

// lanes is how many batches of a network may be under way at once.
const lanes = 2

// gatherer joins the runs that wait for a GPU into batches. A batch is padded to a power of two, because
// a GPU plans anew for each shape. The callers do the gatherer's work, in lanes, so that one batch is
// filled and copied while another runs.
type gatherer struct {
	// name is the one under which its batches are counted.
	name  string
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

// joins reports whether the samples of two requests have one shape.
func (r *request) joins(other *request) bool {
	return [3]int(r.inputs[0].Shape[1:]) == [3]int(other.inputs[0].Shape[1:])
}

// lane runs one batch at a time, on a copy of the network and in memory of its own.
type lane struct {
	runner
	inputs, outputs []Tensor
}

func newGatherer(name string, load func() (runner, error)) (*gatherer, error) {
	g := &gatherer{name: name, lanes: make(chan *lane, lanes)}
	for range lanes {
		r, err := load()
		if err != nil {
			g.close()
			return nil, err
		}
		g.lanes <- &lane{runner: r}
	}
	return g, nil
}

func (g *gatherer) run(inputs, outputs []Tensor) error {
	r := &request{inputs, outputs, make(chan error, 1)}
	g.mutex.Lock()
	g.waiting = append(g.waiting, r)
	g.mutex.Unlock()
	// Callers come in bursts, such as the faces of one frame. Those that are ready to run get to join.
	runtime.Gosched()
	for {
		select {
		case err := <-r.done:
			return err
		case l := <-g.lanes:
			batch := g.take()
			if batch == nil { // Another lane has the request.
				g.lanes <- l
				return <-r.done
			}
			samples, places := size(batch)
			count(g.name, samples, places)
			l.serve(batch, places)
			g.lanes <- l
		}
	}
}

// take returns the oldest request, and those of its shape that fit in with it.
func (g *gatherer) take() (batch []*request) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	values := 0
	g.waiting = slices.DeleteFunc(g.waiting, func(r *request) bool {
		more := r.inputs[0].Len()
		if batch != nil && (!r.joins(batch[0]) || values+more > MostValues) {
			return false
		}
		batch = append(batch, r)
		values += more
		return true
	})
	return batch
}

func (g *gatherer) close() {
	for range len(g.lanes) {
		(<-g.lanes).close()
	}
}

// size returns the samples in a batch, and the power of two to which it is padded.
func size(batch []*request) (samples, places int) {
	for _, r := range batch {
		samples += r.samples()
	}
	return samples, 1 << bits.Len(uint(samples-1))
}

func (l *lane) serve(batch []*request, places int) {
	first := batch[0]
	if first.samples() == places { // The caller's own tensors will do.
		first.done <- l.run(first.inputs, first.outputs)
		return
	}
	l.inputs = like(l.inputs, first.inputs, places)
	l.outputs = like(l.outputs, first.outputs, places)
	at := 0
	for _, r := range batch {
		for i, t := range r.inputs {
			t.CopyTo(l.inputs[i].Samples(at, r.samples()))
		}
		at += r.samples()
	}
	err := l.run(l.inputs, l.outputs)
	at = 0
	for _, r := range batch {
		for i, t := range r.outputs {
			copy(t.Data, l.outputs[i].Samples(at, r.samples()).Data)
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
		old[i].ResizeLike(t, batch)
	}
	return old
}
