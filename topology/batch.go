package topology

import (
	"sync"
	"time"

	"mien/codecs"
	"mien/topology/link"
)

// batching closes a batch once it has so many faces, or has waited so long for more. A frame with
// no face counts as one.
type batching struct {
	faces int
	wait  time.Duration
}

// batch is the frames of some deliveries.
type batch struct {
	frames []*codecs.Frame
	acks   []func()
	faces  int
	behind int
}

func (b *batch) add(d link.Delivery) {
	b.frames, b.acks, b.behind = append(b.frames, d.Frames...), append(b.acks, d.Ack), d.Behind
	for _, f := range d.Frames {
		b.faces += max(len(f.Faces), 1)
	}
}

func (b *batch) ack() {
	for _, ack := range b.acks {
		ack()
	}
}

// inbox makes batches of a queue's deliveries. Its workers gather in turn, so that they do not each
// wait with half a batch.
type inbox struct {
	batching
	deliveries <-chan link.Delivery
	turn       sync.Mutex
}

// gather waits for a batch. It returns nil when the queue has closed.
func (in *inbox) gather() *batch {
	in.turn.Lock()
	defer in.turn.Unlock()
	d, open := <-in.deliveries
	if !open {
		return nil
	}
	b, deadline := new(batch), time.Now().Add(in.wait)
	for open {
		if b.add(d); b.faces >= in.faces {
			break
		}
		d, open = in.before(deadline)
	}
	return b
}

func (in *inbox) before(deadline time.Time) (d link.Delivery, ok bool) {
	if left := time.Until(deadline); len(in.deliveries) > 0 {
		d, ok = <-in.deliveries
	} else if left > 0 {
		select {
		case d, ok = <-in.deliveries:
		case <-time.After(left):
		}
	}
	return d, ok
}
