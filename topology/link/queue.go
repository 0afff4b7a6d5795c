package link

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"mien/codecs"
)

const (
	// ackWait is the silence after which a worker's messages go to another.
	ackWait = 3 * time.Second
	// prefetch is the messages that a worker asks for at once.
	prefetch = 16
	// maxDeliveries is how many workers may die on a message before its frames are marked as failed.
	maxDeliveries = 8
)

// Send implements Fabric. A message may arrive twice.
func (c *Cluster) Send(ctx context.Context, to Queue, frames []*codecs.Frame) error {
	for _, message := range codecs.Pack(frames) {
		for start, warned := time.Now(), false; ; {
			attempt, cancel := context.WithTimeout(ctx, requestTimeout)
			_, err := c.js.Publish(attempt, to.Subject(c.config.Pipeline), message, jetstream.WithRetryAttempts(0))
			cancel()
			if err == nil {
				break
			}
			if !c.repair(ctx) {
				return ctx.Err()
			}
			if !warned && time.Since(start) > 10*time.Second {
				warned = true
				c.config.Log.Warn("the broker takes no work for a stage; check that its workers run", "stage", to.Stage, "cause", err)
			}
		}
	}
	return nil
}

// consumer returns the one consumer that a queue's receivers share.
func (c *Cluster) consumer(ctx context.Context, q Queue) (jetstream.Consumer, error) {
	for {
		consumer, err := c.js.CreateOrUpdateConsumer(ctx, c.name(q.Stage), jetstream.ConsumerConfig{
			Durable: q.Stage + q.Partition, FilterSubject: q.Subject(c.config.Pipeline),
			AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, MaxAckPending: -1,
		})
		if err == nil {
			return consumer, nil
		} else if !c.repair(ctx) {
			return nil, ctx.Err()
		}
	}
}

// Quiet returns how long ago a receiver last took a message from a queue, or 0 if that is not known.
// used is false if none ever has.
func (c *Cluster) Quiet(ctx context.Context, q Queue) (quiet time.Duration, used bool) {
	consumer, err := c.consumer(ctx, q)
	if err != nil {
		return 0, false
	}
	info := consumer.CachedInfo()
	if last := info.Delivered.Last; last != nil {
		quiet = max(info.TimeStamp.Sub(*last), 0)
	}
	return quiet, info.Delivered.Consumer > 0
}

// Receive implements Fabric. Messages come in any order, and may come twice.
func (c *Cluster) Receive(ctx context.Context, from Queue) <-chan Delivery {
	deliveries := make(chan Delivery, prefetch/2)
	go func() {
		defer close(deliveries)
		for {
			consumer, err := c.consumer(ctx, from)
			// A consumer that the broker forgot is silent too, so ask after it whenever nothing comes.
			for taken := 1; err == nil && taken > 0; {
				taken, err = c.fetch(ctx, consumer, from, deliveries)
			}
			if ctx.Err() != nil || err != nil && !c.repair(ctx) {
				return
			}
		}
	}()
	return deliveries
}

// fetch asks for messages once, and counts those that came.
func (c *Cluster) fetch(ctx context.Context, consumer jetstream.Consumer, from Queue, to chan<- Delivery) (taken int, err error) {
	request, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	batch, err := consumer.Fetch(prefetch, jetstream.FetchContext(request))
	if err != nil {
		return 0, err
	}
	held := make(chan Delivery, prefetch) // Each message is held from its arrival, however long it waits here.
	go func() {
		defer close(held)
		for m := range batch.Messages() {
			if d, ok := c.accept(ctx, m, from); ok {
				held <- d
			}
		}
	}()
	for d := range held {
		taken++
		select {
		case to <- d:
		case <-ctx.Done():
		}
	}
	if request.Err() != nil {
		return taken, ctx.Err()
	}
	return taken, batch.Error()
}

// accept opens a message, and keeps it from other workers until it is acknowledged or ctx ends.
func (c *Cluster) accept(ctx context.Context, m jetstream.Msg, from Queue) (Delivery, bool) {
	frames, err := codecs.Unpack(m.Data())
	metadata, metadataErr := m.Metadata()
	if err != nil || metadataErr != nil {
		c.config.Log.Error("dropped a message that cannot be read; check that all workers are of one release, and that nothing else publishes here",
			"subject", m.Subject(), "cause", errors.Join(err, metadataErr))
		c.config.Refused(from.Stage)
		_ = m.Term()
		return Delivery{}, false
	}
	if metadata.NumDelivered > maxDeliveries && slices.ContainsFunc(frames, unprocessed) {
		c.config.Log.Error("workers keep dying on a message; its frames are marked as failed", "stage", from.Stage)
		c.config.Refused(from.Stage)
		for _, f := range frames {
			f.Fail(fmt.Errorf("%d %s workers in turn did not finish it", maxDeliveries, from.Stage))
		}
	}

	var acked atomic.Bool
	var remind func()
	remind = func() {
		if !acked.Load() && ctx.Err() == nil {
			_ = m.InProgress()
			time.AfterFunc(ackWait/3, remind)
		}
	}
	first := time.AfterFunc(ackWait/2, remind)
	return Delivery{Frames: frames, Behind: int(metadata.NumPending), Ack: func() {
		acked.Store(true)
		first.Stop()
		_ = m.Ack() // If it is lost, the message comes again and the sinks drop it.
	}}, true
}

// unprocessed reports whether a frame still holds pixels or tensors. One that does not holds results,
// which must not be given up just because their sink is failing.
func unprocessed(f *codecs.Frame) bool {
	return slices.ContainsFunc(f.Faces, func(face codecs.Face) bool { return face.Patch != nil || face.Inputs != nil })
}
