package link

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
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
	subject := to.Subject(c.config.Pipeline)
	var unsent [][]byte
	packedFor := int64(0)
	return c.persist(ctx, "send to "+to.Stage, func(ctx context.Context) (err error) {
		// The limit may have changed at a reconnection. These messages have no headers to count.
		if limit := c.conn.MaxPayload(); limit != packedFor {
			packedFor = limit
			unsent, err = codecs.Pack(frames, int(limit))
			if err != nil {
				c.fail(fmt.Errorf("cannot send to %s: %w", to.Stage, tooLarge(err, limit)))
				return err
			}
		}
		for len(unsent) > 0 {
			_, err := c.js.Publish(ctx, subject, unsent[0], jetstream.WithRetryAttempts(0))
			if err != nil {
				if full := codeOf(err) == server.JSStreamStoreFailedF; !full {
					c.askForRepair()
				}
				return err
			}
			unsent = unsent[1:]
		}
		return nil
	})
}

// tooLarge adds the remedy to an error of codecs.Pack.
func tooLarge(cause error, maxPayload int64) error {
	if maxPayload < codecs.MaxMessage {
		return refusal{fmt.Sprintf("the broker's max_payload of %d bytes is too low; raise it to 1MB", maxPayload), cause}
	}
	return refusal{"no broker can carry this; use a model with smaller inputs, or run without nats", cause}
}

// consumer returns the one consumer that a queue's receivers share.
func (c *Cluster) consumer(ctx context.Context, q Queue) (jetstream.Consumer, error) {
	consumer, err := c.js.CreateOrUpdateConsumer(ctx, c.streamName(q.Stage), jetstream.ConsumerConfig{
		Durable:       q.Stage + q.Partition,
		FilterSubject: q.Subject(c.config.Pipeline),
		AckPolicy:     jetstream.AckExplicitPolicy,
		AckWait:       ackWait,
		MaxAckPending: -1, // The senders' windows are the bound.
	})
	if err != nil {
		c.askForRepair()
	}
	return consumer, err
}

// Quiet returns how long ago a receiver last took a message from a queue, or 0 if that is not known.
// used is false if none ever has.
func (c *Cluster) Quiet(ctx context.Context, q Queue) (quiet time.Duration, used bool) {
	var consumer jetstream.Consumer
	err := c.persist(ctx, "receive for "+q.Stage, func(ctx context.Context) (err error) {
		consumer, err = c.consumer(ctx, q)
		return err
	})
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
		// A consumer that the broker forgot is silent too, so ask after it whenever nothing comes.
		round := func(call context.Context) error {
			consumer, err := c.consumer(call, from)
			for taken := 1; err == nil && taken > 0; {
				taken, err = c.fetch(ctx, consumer, from, deliveries)
			}
			return err
		}
		var err error
		for err == nil {
			err = c.persist(ctx, "receive for "+from.Stage, round)
		}
		<-ctx.Done() // Watch reports a fault.
	}()
	return deliveries
}

// fetch asks for messages once, and counts those that came.
func (c *Cluster) fetch(ctx context.Context, consumer jetstream.Consumer, from Queue, to chan<- Delivery) (int, error) {
	count := prefetch
	if limit := consumer.CachedInfo().Config.MaxRequestBatch; limit > 0 {
		count = min(count, limit)
	}
	request, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	batch, err := consumer.Fetch(count, jetstream.FetchContext(request))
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
	taken := 0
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
		c.config.Log.Error("dropped a message that cannot be read; check that all workers are of one release, "+
			"and that nothing else publishes here", "subject", m.Subject(), "cause", errors.Join(err, metadataErr))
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

	return Delivery{Frames: frames, Behind: int(metadata.NumPending), Ack: keepUntilAcked(ctx, m)}, true
}

// keepUntilAcked tells the broker that a message is in work, until ack is called or ctx ends.
func keepUntilAcked(ctx context.Context, m jetstream.Msg) (ack func()) {
	var acked atomic.Bool
	var remind func()
	remind = func() {
		if !acked.Load() && ctx.Err() == nil {
			_ = m.InProgress()
			time.AfterFunc(ackWait/3, remind)
		}
	}
	first := time.AfterFunc(ackWait/2, remind)
	return func() {
		acked.Store(true)
		first.Stop()
		_ = m.Ack() // If it is lost, the message comes again and the sinks drop it.
	}
}

// unprocessed reports whether a frame still holds pixels or tensors. One that does not holds results,
// which must not be given up just because their sink is failing.
func unprocessed(f *codecs.Frame) bool {
	return slices.ContainsFunc(f.Faces, func(face codecs.Face) bool { return face.Patch != nil || face.Inputs != nil })
}
