// Package worker has the loops that run stages: gather a batch, process it, forward what comes of it,
// acknowledge, and count.
package worker

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/stages"
	"mien/topology/link"
)

// Job says where a stage stands in a pipeline.
type Job struct {
	Name   string
	Sizing stages.Sizing
	Fabric link.Fabric
	Next   Route
	// Observe is told of each batch, concurrently.
	Observe func(Batch)
}

// Route leads to a stage.
type Route struct {
	Stage string
	// Ordered is set if the stage has a queue for each partition.
	Ordered bool
}

// Batch is what is counted of one.
type Batch struct {
	// Faces counts a frame with no face as one. Behind is the messages that waited after the batch, and
	// Failed the frames that the stage marked as failed.
	Faces, Behind, Failed int
	Spent                 time.Duration
}

// Pool runs a stage that keeps no state on several workers, until ctx ends.
func (j Job) Pool(ctx context.Context, stage stages.Stage) error {
	in := newInbox(j.Fabric.Receive(ctx, link.Queue{Stage: j.Name}), j.Sizing)
	process := func(frames []*codecs.Frame) ([]*codecs.Frame, error) { return stage.Process(frames), nil }
	var group errgroup.Group
	for range j.Sizing.Workers {
		group.Go(func() error { return j.serve(ctx, in, process, false) })
	}
	return group.Wait()
}

type processFunc func(frames []*codecs.Frame) (ready []*codecs.Frame, err error)

// serve is the loop of one worker. A stage that holds frames back is asked for them when no more wait.
func (j Job) serve(ctx context.Context, in *inbox, process processFunc, holdsBack bool) error {
	for b := in.gather(); b != nil && ctx.Err() == nil; b = in.gather() {
		start := time.Now()
		failedBefore := failures(b.frames)
		ready, err := process(b.frames)
		if err == nil && holdsBack && in.empty() {
			var rest []*codecs.Frame
			rest, err = process(nil)
			ready = append(ready, rest...)
		}
		if err != nil {
			return err
		}
		j.Observe(Batch{Faces: b.faces, Behind: b.behind, Failed: failures(b.frames) - failedBefore, Spent: time.Since(start)})
		if err := j.forward(ctx, ready); err != nil {
			return unlessEnded(ctx, err)
		}
		b.ack()
	}
	return nil
}

// forward sends frames to the next stage.
func (j Job) forward(ctx context.Context, frames []*codecs.Frame) error {
	queues := map[link.Queue][]*codecs.Frame{}
	for _, f := range frames {
		queue := link.Queue{Stage: j.Next.Stage}
		if j.Next.Ordered {
			queue.Partition = link.PartitionOf(f.Stream)
		}
		queues[queue] = append(queues[queue], f)
	}
	for queue, frames := range queues {
		if err := j.Fabric.Send(ctx, queue, frames); err != nil {
			return err
		}
	}
	return nil
}

func failures(frames []*codecs.Frame) (n int) {
	for _, f := range frames {
		if f.Failure != "" {
			n++
		}
	}
	return n
}

func unlessEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
