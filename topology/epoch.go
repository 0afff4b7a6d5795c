package topology

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"mien/codecs"
	"mien/stages/decode"
	"mien/stages/detect"
	"mien/topology/link"
	"mien/topology/spec"
)

const (
	// The most frames that a stream may have on their way. A camera's few keep its delay short.
	fileWindow, cameraWindow = 64, 4
	// detectFrames is the most that detect takes at once. They then travel on as one message.
	detectFrames = 8
	// drainTime is how long a source that is stopping waits for other workers.
	drainTime = 5 * time.Second
)

// feed returns a source's next frame, or else how it ended. It stops when ctx ends.
type feed func(ctx context.Context) (*codecs.Frame, *codecs.Outcome)

// epoch carries a source's frames through decode and detect, from a position to the source's end,
// or until some of them may have been lost.
type epoch struct {
	*ingest
	source spec.Source
	window window
	queue  link.Queue
	// work ends when the epoch is given up.
	work  context.Context
	abort context.CancelCauseFunc
}

// runEpoch begins an epoch and feeds it until ctx ends, and returns the source's outcome once the
// sinks have it. open is told where to start. It fails with a replay if another epoch must follow.
func (in *ingest) runEpoch(ctx context.Context, source spec.Source, counts *decode.Counts, open func(codecs.Position) feed) (*codecs.Outcome, error) {
	e := &epoch{ingest: in, source: source, window: window{analysed: &counts.Analysed, moved: make(chan struct{}, 1)}}
	e.work, e.abort = context.WithCancelCause(in.life)
	defer e.abort(nil)
	if in.cluster != nil {
		e.window.patience = link.MaxAge
		defer context.AfterFunc(ctx, func() { time.AfterFunc(drainTime, func() { e.abort(nil) }) })()
	}
	position, err := in.begin(ctx, source)
	if err != nil {
		return decode.Stopped(err), nil
	} else if position.End.Final() {
		return position.End, nil
	}
	stream := position.Last.Stream
	e.window.epoch, e.queue = position.Last, link.Queue{Stage: Detect, Partition: fmt.Sprintf("%s.%d", stream, position.Last.Epoch)}
	defer in.replays.watch(stream, e.abort)()

	stop, err := receiptTopic(stream).Subscribe(in.fabric.Bus(), e.window.credit)
	if err != nil {
		return nil, err
	}
	defer stop()
	var detector sync.WaitGroup
	detector.Go(e.detect)
	outcome := e.decode(ctx, open(position))
	detector.Wait()
	e.abort(e.window.await(e.work, 1))
	counts.Dropped.Add(e.window.close())

	if cause, ok := errors.AsType[replay](context.Cause(e.work)); ok && ctx.Err() == nil {
		return nil, cause
	} else if e.window.open() > 0 {
		return decode.Stopped(context.Canceled), nil
	}
	return outcome, nil
}

// decode sends the feed's frames to detect as the window allows, and always the mark of the end.
func (e *epoch) decode(ctx context.Context, next feed) *codecs.Outcome {
	ctx, stop := both(ctx, e.work)
	defer stop()
	limit, meter := int64(fileWindow), e.metrics.stage(Decode)
	if e.source.Live() {
		limit = cameraWindow
	}
	for {
		if err := e.window.await(ctx, limit); errors.As(err, new(replay)) {
			e.abort(err)
			stop()
		}
		start := time.Now()
		f, outcome := next(ctx)
		if outcome != nil {
			e.send(&codecs.Frame{End: outcome})
			return outcome
		}
		if !e.source.Live() { // A camera mostly waits, and times itself.
			meter.observe(&batch{faces: 1}, time.Since(start), 0)
		}
		f.FOV = e.source.FOV
		e.pixels.charge(f.Picture)
		e.send(f)
	}
}

func (e *epoch) send(f *codecs.Frame) {
	f.Envelope, f.Name = e.window.admit(f.End != nil), e.source.Name
	if err := e.local.Send(e.work, e.queue, []*codecs.Frame{f}); err != nil {
		panic(err) // The embedded server outlives every source.
	}
}

// scouted is a batch between the two halves of detect.
type scouted struct {
	*batch
	leads []detect.Lead
	spent time.Duration
}

// detect analyses the epoch's frames up to the mark of the end, with its two halves side by side.
// Once the epoch is given up, it only releases them.
func (e *epoch) detect() {
	settings, meter := e.source.Settings(), e.metrics.stage(Detect)
	ahead := make(chan scouted, 1)
	go e.scout(detect.NewScout(e.faces, settings), ahead)
	tracker := detect.NewTracker(e.faces, settings, e.detectors)
	for b := range ahead {
		spent := e.asDetector(func() { tracker.Process(b.leads) })
		if e.work.Err() != nil {
			for _, f := range b.frames {
				f.DropPicture()
			}
			continue
		}
		meter.observe(b.batch, b.spent+spent, failures(b.frames))
		if err := e.forward(e.work, Detect, b.frames); err != nil {
			e.abort(err)
		}
	}
}

func (e *epoch) scout(scout *detect.Scout, to chan<- scouted) {
	defer close(to)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	in := &inbox{deliveries: e.local.Receive(ctx, e.queue), batching: batching{faces: detectFrames}}
	for ended := false; !ended; {
		b := scouted{batch: in.gather()}
		ended = b.frames[len(b.frames)-1].End != nil
		b.spent = e.asDetector(func() { b.leads = scout.Process(b.frames) })
		to <- b
	}
}

// asDetector waits for a place among detect's workers and does the work, unless the epoch is given up
// first. It returns the time that the work took.
func (e *epoch) asDetector(work func()) time.Duration {
	if e.detectors.Acquire(e.work, 1) != nil {
		return 0
	}
	defer e.detectors.Release(1)
	start := time.Now()
	work()
	return time.Since(start)
}
