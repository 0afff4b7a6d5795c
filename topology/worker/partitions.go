package worker

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/stages"
	"mien/topology/delivery"
	"mien/topology/link"
)

// Partitions runs an ordered stage on each partition that this process owns, until ctx ends. It opens
// the stage for each epoch of each stream.
func (j Job) Partitions(ctx context.Context, open func() (stages.Stage, error)) error {
	group, ctx := errgroup.WithContext(ctx)
	for partition := range link.Partitions {
		queue := link.Queue{Stage: j.Name, Partition: strconv.Itoa(partition)}
		claim := link.Claim{Stage: j.Name, Key: queue.Partition, Among: func() int { return link.Partitions }}
		group.Go(func() error {
			return link.Keep(ctx, j.Fabric, claim, func(ctx context.Context) error { return j.own(ctx, queue, open) }, nil)
		})
	}
	return group.Wait()
}

// own serves a partition for as long as this process has it.
func (j Job) own(ctx context.Context, queue link.Queue, open func() (stages.Stage, error)) error {
	delivery.TakeOver(ctx, j.Fabric, queue)
	s := &sequencer{open: open, epochs: map[codecs.Token]*sequence{}}
	defer s.close(func(epoch codecs.Envelope) { delivery.Abandon(j.Fabric.Bus(), j.Name, epoch) })
	return j.serve(ctx, newInbox(j.Fabric.Receive(ctx, queue), j.Sizing), s.process, true)
}

// sequencer puts each stream's frames back in order, for a stage of that stream's own.
type sequencer struct {
	open   func() (stages.Stage, error)
	epochs map[codecs.Token]*sequence
	// fed has the epochs whose stage may hold frames back.
	fed   []*sequence
	swept time.Time
}

// sequence is the newest epoch of a stream.
type sequence struct {
	order codecs.Order
	// stage is nil until the first frame is in turn, and again after the end.
	stage stages.Stage
	ended bool
	heard time.Time
}

func (s *sequencer) process(frames []*codecs.Frame) (ready []*codecs.Frame, err error) {
	if len(frames) == 0 {
		return s.flush(), nil
	}
	s.sweep()
	for _, f := range frames {
		epoch := s.epochOf(f)
		inTurn := epoch.order.Push(nil, f)
		if len(inTurn) == 0 {
			continue
		}
		if epoch.stage == nil {
			stage, err := s.open()
			if err != nil {
				return nil, err
			}
			epoch.stage = stage
		}
		epoch.ended = inTurn[len(inTurn)-1].End != nil
		ready = append(ready, epoch.stage.Process(inTurn)...)
		if epoch.ended {
			epoch.close()
		} else if !slices.Contains(s.fed, epoch) {
			s.fed = append(s.fed, epoch)
		}
	}
	return ready, nil
}

// epochOf returns the newest epoch of a frame's stream, which the frame may begin.
func (s *sequencer) epochOf(f *codecs.Frame) *sequence {
	epoch := s.epochs[f.Stream]
	if epoch == nil || f.CompareEpoch(epoch.order.Last) > 0 {
		if epoch != nil {
			epoch.close()
		}
		epoch = new(sequence)
		s.epochs[f.Stream] = epoch
	}
	epoch.heard = time.Now()
	return epoch
}

func (s *sequencer) flush() (ready []*codecs.Frame) {
	for _, epoch := range s.fed {
		if epoch.stage != nil {
			ready = append(ready, epoch.stage.Process(nil)...)
		}
	}
	s.fed = nil
	return ready
}

// sweep forgets the epochs that have no stage, once the broker can hold no repeat of their frames.
func (s *sequencer) sweep() {
	const memory = 2 * link.MaxAge
	if time.Since(s.swept) < memory {
		return
	}
	s.swept = time.Now()
	maps.DeleteFunc(s.epochs, func(_ codecs.Token, epoch *sequence) bool {
		return epoch.stage == nil && time.Since(epoch.heard) > memory
	})
}

func (e *sequence) close() {
	if e.stage != nil {
		e.stage.Close()
		e.stage = nil
	}
}

// close closes every stage, and passes the epochs that had not ended to abandon.
func (s *sequencer) close(abandon func(epoch codecs.Envelope)) {
	for _, epoch := range s.epochs {
		epoch.close()
		if !epoch.ended {
			abandon(epoch.order.Last)
		}
	}
}
