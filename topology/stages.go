package topology

import (
	"context"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/stages/infer"
	"mien/stages/landmarks"
	"mien/stages/temporal"
	"mien/topology/link"
	"mien/topology/spec"
)

// usualBatch is how much a worker gathers of what is already waiting, unless the topology says otherwise.
var usualBatch = batching{faces: 32}

func (p *process) runLandmarks(ctx context.Context) error {
	return p.runPool(ctx, Landmarks, p.spec.Stages.Landmarks.Pool, usualBatch, landmarks.Stage{Iris: p.iris}.Process)
}

func (p *process) runDescribe(ctx context.Context) error {
	stage := p.Model.describe
	stage.Judge = p.judge
	return p.runPool(ctx, Describe, p.spec.Stages.Describe.Pool, usualBatch, stage.Process)
}

func (p *process) runInfer(ctx context.Context) error {
	settings := p.spec.Stages.Infer
	stage := infer.Stage{Model: p.classifier, Batch: settings.Faces()}
	return p.runPool(ctx, Infer, settings.Pool, batching{stage.Batch, settings.MaxWait}, stage.Process)
}

// runPool runs a stage that keeps no state, on several workers.
func (p *process) runPool(ctx context.Context, stage string, pool spec.Pool, b batching, process func([]*codecs.Frame)) error {
	in := &inbox{deliveries: p.fabric.Receive(ctx, link.Queue{Stage: stage}), batching: b}
	var group errgroup.Group
	for range pool.Count() {
		group.Go(func() error {
			return p.serve(ctx, stage, in, func(frames []*codecs.Frame) []*codecs.Frame {
				process(frames)
				return frames
			})
		})
	}
	return group.Wait()
}

// runTemporal runs the temporal stage for each partition that this process owns.
func (p *process) runTemporal(ctx context.Context) error {
	given := p.spec.Stages.Temporal
	settings := temporal.Settings{Labels: p.Model.Labels, Calibrate: given.Calibrate, Window: given.Window.Seconds(), MinPeople: given.AggregatesOnly}
	group, ctx := errgroup.WithContext(ctx)
	for partition := range link.Partitions {
		queue := link.Queue{Stage: Temporal, Partition: strconv.Itoa(partition)}
		claim := link.Claim{Stage: Temporal, Key: queue.Partition, Among: func() int { return link.Partitions }}
		group.Go(func() error {
			return p.hold(ctx, claim, func(ctx context.Context) error {
				if p.cluster != nil {
					if quiet, used := p.cluster.Quiet(ctx, queue); used { // What the last owner held is gone.
						lossTopic.Publish(p.fabric.Bus(), loss{partition, quiet})
					}
				}
				in := &inbox{deliveries: p.fabric.Receive(ctx, queue), batching: usualBatch}
				return p.serve(ctx, Temporal, in, temporal.New(settings).Process)
			})
		})
	}
	return group.Wait()
}

// serve is the loop of a worker: gather a batch, process it, send on what comes of it, acknowledge.
func (p *process) serve(ctx context.Context, stage string, in *inbox, process func([]*codecs.Frame) []*codecs.Frame) error {
	meter := p.metrics.stage(stage)
	for b := in.gather(); b != nil && ctx.Err() == nil; b = in.gather() {
		start, failed := time.Now(), failures(b.frames)
		out := process(b.frames)
		meter.observe(b, time.Since(start), failures(b.frames)-failed)
		if err := p.forward(ctx, stage, out); err != nil {
			return unlessEnded(ctx, err)
		}
		b.ack()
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

// forward sends frames from a stage to the next.
func (p *process) forward(ctx context.Context, from string, frames []*codecs.Frame) error {
	next := Stages[slices.Index(Stages, from)+1]
	queues := map[link.Queue][]*codecs.Frame{}
	for _, f := range frames {
		queue := link.Queue{Stage: next}
		if next == Temporal {
			queue.Partition = strconv.Itoa(link.PartitionOf(f.Stream))
		}
		queues[queue] = append(queues[queue], f)
	}
	for queue, frames := range queues {
		if err := p.fabric.Send(ctx, queue, frames); err != nil {
			return err
		}
	}
	return nil
}
