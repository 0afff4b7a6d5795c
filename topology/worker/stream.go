package worker

import (
	"context"
	"time"

	"mien/stages"
	"mien/topology/link"
)

// timed is a stage that works on several goroutines, and so keeps its own time.
type timed interface{ Spent() time.Duration }

// Stream runs an ordered stage on one epoch, which comes in order from a queue of this process, up to the
// mark of its end. If a send fails, it calls giveUp. After that, or once ctx has ended, it only releases
// the frames' pictures.
func (j Job) Stream(ctx context.Context, local link.Fabric, queue link.Queue, stage stages.Stage, giveUp func(error)) {
	receiving, leave := context.WithCancel(context.WithoutCancel(ctx))
	defer leave()
	in := newInbox(local.Receive(receiving, queue), j.Sizing)
	ended := false
	for !ended && ctx.Err() == nil {
		b := in.gather()
		ended = b.frames[len(b.frames)-1].End != nil
		err := j.step(ctx, stage, b)
		if err == nil && !ended && in.empty() {
			err = j.step(ctx, stage, new(batch))
		}
		if err != nil {
			giveUp(err)
			break
		}
	}
	stage.Close()
	for !ended {
		for _, f := range in.gather().frames {
			f.DropPicture()
			ended = f.End != nil
		}
	}
}

func (j Job) step(ctx context.Context, stage stages.Stage, b *batch) error {
	start := time.Now()
	ready := stage.Process(b.frames)
	if len(ready) == 0 {
		return nil
	}
	spent := time.Since(start)
	if clock, ok := stage.(timed); ok {
		spent = clock.Spent()
	}
	j.Observe(Batch{Faces: len(ready), Behind: b.behind, Failed: failures(ready), Spent: spent})
	return j.forward(ctx, ready)
}
