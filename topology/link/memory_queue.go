package link

import (
	"context"
	"sync/atomic"
	"time"

	"mien/codecs"
)

// memoryQueue is a work queue of a Memory broker, under that broker's mutex.
type memoryQueue struct {
	waiting []*memoryMessage
	// arrived is closed, and made anew, when a message is added.
	arrived chan struct{}
	// taken is when a receiver last took a message, and restarted when the broker last forgot them all.
	taken, restarted time.Time
}

type memoryMessage struct {
	data  []byte
	sent  time.Time
	acked atomic.Bool
}

func (q *memoryQueue) forget() {
	q.waiting = nil
	q.taken = time.Time{}
	q.restarted = time.Now()
}

// queue returns a queue, which it makes on first use. The caller holds the mutex.
func (m *Memory) queue(q Queue) *memoryQueue {
	if m.queues[q] == nil {
		m.queues[q] = &memoryQueue{arrived: make(chan struct{})}
	}
	return m.queues[q]
}

func (m *Memory) enqueue(to Queue, message *memoryMessage) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	queue := m.queue(to)
	queue.waiting = append(queue.waiting, message)
	close(queue.arrived)
	queue.arrived = make(chan struct{})
}

// dequeue returns a queue's next message, or else a channel that is closed when there may be one.
func (m *Memory) dequeue(from Queue) (*memoryMessage, <-chan struct{}) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	queue := m.queue(from)
	for len(queue.waiting) > 0 {
		message := queue.waiting[0]
		queue.waiting = queue.waiting[1:]
		if !message.acked.Load() && time.Since(message.sent) < MaxAge && !message.sent.Before(queue.restarted) {
			queue.taken = time.Now()
			return message, nil
		}
	}
	return nil, queue.arrived
}

// Send implements Fabric.
func (p *Peer) Send(_ context.Context, to Queue, frames []*codecs.Frame) error {
	if p.alive() {
		data := codecs.Marshal(frames)
		p.broker.transmit(p.broker.faults.LoseWork, func() {
			p.broker.enqueue(to, &memoryMessage{data: data, sent: time.Now()})
		})
	}
	return nil
}

// Receive implements Fabric.
func (p *Peer) Receive(ctx context.Context, from Queue) <-chan Delivery {
	deliveries := make(chan Delivery, 4)
	go func() {
		defer close(deliveries)
		for p.alive() && ctx.Err() == nil {
			message, arrived := p.broker.dequeue(from)
			if message == nil {
				select {
				case <-arrived:
				case <-ctx.Done():
				}
				continue
			}
			select {
			case deliveries <- p.accept(ctx, from, message):
			case <-ctx.Done():
			}
		}
		<-ctx.Done()
	}()
	return deliveries
}

// accept opens a message. The message goes back to its queue unless it is acknowledged, or this
// process keeps saying that it is at work on it.
func (p *Peer) accept(ctx context.Context, from Queue, message *memoryMessage) Delivery {
	var frames []*codecs.Frame
	if err := codecs.Unmarshal(message.data, &frames); err != nil {
		panic(err) // Only Send fills the queues.
	}
	var finished atomic.Bool
	var check func()
	check = func() {
		p.mutex.Lock()
		working := !p.dead && time.Now().After(p.thaws) && ctx.Err() == nil && !finished.Load()
		p.mutex.Unlock()
		if working {
			time.AfterFunc(ackWait, check)
		} else if !message.acked.Load() {
			p.broker.enqueue(from, message)
		}
	}
	time.AfterFunc(ackWait, check)
	return Delivery{Frames: frames, Ack: func() {
		if p.alive() {
			finished.Store(true)
			p.broker.transmit(p.broker.faults.Lose, func() { message.acked.Store(true) })
		}
	}}
}

// Quiet implements Fabric.
func (p *Peer) Quiet(_ context.Context, q Queue) (quiet time.Duration, used bool) {
	p.broker.mutex.Lock()
	defer p.broker.mutex.Unlock()
	taken := p.broker.queue(q).taken
	return time.Since(taken), !taken.IsZero()
}
