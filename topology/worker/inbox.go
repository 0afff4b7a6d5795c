package worker

import (
	"time"

	"mien/codecs"
	"mien/stages"
	"mien/topology/link"
)

// batch is the frames of some deliveries.
type batch struct {
	frames []*codecs.Frame
	acks   []func()
	faces  int
	behind int
}

func (b *batch) add(d link.Delivery) {
	b.frames = append(b.frames, d.Frames...)
	b.acks = append(b.acks, d.Ack)
	b.behind = d.Behind
	for _, f := range d.Frames {
		b.faces += max(len(f.Faces), 1)
	}
}

func (b *batch) ack() {
	for _, ack := range b.acks {
		ack()
	}
}

// inbox makes batches of a queue's deliveries.
type inbox struct {
	deliveries <-chan link.Delivery
	sizing     stages.Sizing
	// turn lets the workers gather one after another, so that they do not each wait with half a batch.
	turn chan struct{}
}

func newInbox(deliveries <-chan link.Delivery, sizing stages.Sizing) *inbox {
	return &inbox{deliveries: deliveries, sizing: sizing, turn: make(chan struct{}, 1)}
}

func (in *inbox) empty() bool { return len(in.deliveries) == 0 }

// gather waits for a batch. It returns nil when the queue has closed.
func (in *inbox) gather() *batch {
	in.turn <- struct{}{}
	defer func() { <-in.turn }()
	d, more := <-in.deliveries
	if !more {
		return nil
	}
	b := new(batch)
	deadline := time.Now().Add(in.sizing.Wait)
	for more {
		b.add(d)
		if b.faces >= in.sizing.Faces {
			break
		}
		d, more = in.before(deadline)
	}
	return b
}

// before returns a delivery that is waiting, or that comes before the deadline.
func (in *inbox) before(deadline time.Time) (d link.Delivery, ok bool) {
	if !in.empty() {
		d, ok = <-in.deliveries
	} else if left := time.Until(deadline); left > 0 {
		select {
		case d, ok = <-in.deliveries:
		case <-time.After(left):
		}
	}
	return d, ok
}
