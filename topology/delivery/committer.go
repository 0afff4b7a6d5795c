package delivery

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/topology/link"
)

const (
	// syncEvery is how often the ledger is synced, and the deliveries in it are acknowledged.
	syncEvery = time.Second
	// flushEvery is how often the sink is flushed.
	flushEvery = 100 * time.Millisecond
)

// Ledger stores every message, and so knows how far each stream has come. Sync and Maintain each run on a
// goroutine of their own, beside Write.
type Ledger interface {
	Positions() map[codecs.Token]codecs.Position
	// Write appends the next messages of their streams. They then outlive the process.
	Write(frames []*codecs.Frame) error
	// Sync makes all that was written outlive the machine.
	Sync() error
	// Maintain does the ledger's slow work. idle is set when the last running stream has just ended.
	Maintain(idle bool) error
}

// Sink gets the frames that have rows. sinks.Sink has the contracts.
type Sink interface {
	Write(frames []*codecs.Frame) error
	Flush() error
}

// Committer is the sinks' end of the protocol. It begins epochs, writes each stream's frames once and in
// order, gives the senders their credit, and acknowledges what is on disk.
type Committer struct {
	Fabric link.Fabric
	// Clustered is set if senders run in other processes, which may outlive this one.
	Clustered bool
	// Run is the id that new epochs get.
	Run    string
	Ledger Ledger
	Sink   Sink
	// Ahead, if set, gets the frames before the ledger does. After a crash it may get some again, but misses none.
	Ahead Sink
	// Observe is told of the messages that each delivery let through, how many deliveries wait behind
	// it, and the time that it took.
	Observe func(written []*codecs.Frame, behind int, spent time.Duration)

	// The rest belongs to the goroutine of loop.
	streams *streams
	// unacked are the deliveries that wait for a sync, or for frames that come before theirs.
	unacked []unacked
	idle    chan struct{}
}

// Serve works until ctx ends or a write fails.
func (c *Committer) Serve(ctx context.Context) error {
	c.streams = newStreams(c.Ledger.Positions())
	c.idle = make(chan struct{}, 1)
	if !c.Clustered { // The senders of earlier epochs ended with their process.
		if err := c.closeUnfinished(); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	written := make(chan []func(), 1)
	group.Go(func() error {
		defer close(written)
		return c.loop(ctx, written)
	})
	group.Go(func() error { return c.syncAndAcknowledge(written) })
	group.Go(func() error { return c.maintain(ctx) })
	if err := group.Wait(); err != nil {
		return err
	}
	if err := c.closeUnfinished(); err != nil {
		return err
	}
	return c.commit(c.settled())
}

// loop takes requests and deliveries in turn. It passes on the acknowledgements that wait only for a sync.
func (c *Committer) loop(ctx context.Context, written chan<- []func()) error {
	requests := make(chan func() error)
	stopLookups, err := serve(ctx, c.Fabric.Bus(), lookupTopic, requests, c.lookUp)
	if err != nil {
		return err
	}
	defer stopLookups()
	stopBegins, err := serve(ctx, c.Fabric.Bus(), beginTopic, requests, c.begin)
	if err != nil {
		return err
	}
	defer stopBegins()

	deliveries := c.Fabric.Receive(ctx, link.Queue{Stage: Sinks})
	syncs := time.Tick(syncEvery)
	var flush <-chan time.Time
	for err == nil {
		select {
		case request := <-requests:
			err = request()
		case d, open := <-deliveries:
			if !open {
				return nil
			}
			err = c.receive(d)
			if flush == nil {
				flush = time.After(flushEvery)
			}
		case <-flush:
			flush = nil
			err = c.Sink.Flush()
		case <-syncs:
			if len(written) == 0 { // Otherwise the disk is still busy with an earlier sync.
				written <- c.settled()
			}
		}
	}
	return err
}

func (c *Committer) receive(d link.Delivery) error {
	start := time.Now()
	waiting := unacked{ack: d.Ack}
	var ready []*codecs.Frame
	for _, f := range d.Frames {
		waiting.envelopes = append(waiting.envelopes, f.Envelope)
		if f.Replayed {
			f = &codecs.Frame{Envelope: f.Envelope, Name: f.Name, Part: f.Part, Replayed: true}
		}
		ready = c.streams.push(ready, f)
	}
	if err := c.write(ready); err != nil {
		return err
	}
	c.unacked = append(c.unacked, waiting)
	c.sendReceipts(d.Frames)
	c.Observe(ready, d.Behind, time.Since(start))
	return nil
}

// write stores the next messages of their streams, and passes those with rows to the sink.
func (c *Committer) write(messages []*codecs.Frame) error {
	if len(messages) == 0 {
		return nil
	}
	rows := slices.DeleteFunc(slices.Clone(messages), func(f *codecs.Frame) bool { return !f.HasRows() })
	if len(rows) > 0 && c.Ahead != nil {
		if err := c.Ahead.Write(rows); err != nil {
			return err
		}
	}
	if err := c.Ledger.Write(messages); err != nil {
		return err
	}
	var hasMark bool
	for _, f := range messages {
		c.streams.advance(f)
		hasMark = hasMark || f.Start != nil || f.End != nil
	}
	if len(rows) > 0 {
		if err := c.Sink.Write(rows); err != nil {
			return err
		}
	}
	if !c.Clustered || !hasMark {
		return nil
	}
	if len(c.streams.orders) == 0 && len(c.idle) == 0 {
		c.idle <- struct{}{}
	}
	// A sender in another process acts on an epoch's start or end, and may outlive this machine.
	return c.Ledger.Sync()
}

// sendReceipts publishes the position of each stream that the frames are of.
func (c *Committer) sendReceipts(frames []*codecs.Frame) {
	sent := map[codecs.Token]bool{}
	for _, f := range frames {
		if position, known := c.streams.positions[f.Stream]; known && !sent[f.Stream] {
			sent[f.Stream] = true
			receiptTopic(f.Stream).Publish(c.Fabric.Bus(), codecs.Position{Last: position.Last, End: position.End})
		}
	}
}

// maintain lets the ledger do its slow work each second, while writing and syncing go on.
func (c *Committer) maintain(ctx context.Context) error {
	for link.Sleep(ctx, syncEvery) {
		idle := len(c.idle) > 0
		if idle {
			<-c.idle
		}
		if err := c.Ledger.Maintain(idle); err != nil {
			return err
		}
	}
	return nil
}
