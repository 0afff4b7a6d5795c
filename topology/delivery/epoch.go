package delivery

import (
	"context"
	"sync"
	"time"

	"mien/codecs"
	"mien/topology/link"
)

const (
	// DrainTime is how long a process that is stopping waits for other processes.
	DrainTime = 5 * time.Second
	// A sender that has had no credit for askEvery asks for it, in case a receipt was lost. After patience
	// its frames count as lost: the broker has dropped them by then.
	askEvery = time.Second
	patience = link.MaxAge
)

// epoch carries a source's frames from a position to the source's end, or until some may have been lost.
type epoch struct {
	stream Stream
	// envelope is that of its start, and stored the stream's position then.
	envelope codecs.Envelope
	stored   codecs.Position
	began    time.Time
	window   *window
	// work ends when the epoch is given up.
	work   context.Context
	giveUp context.CancelCauseFunc
}

// runEpoch reads the source until it ends or ctx does, and returns its outcome once the sinks have that.
// It fails with a restart if another epoch must follow.
func (s *Sender) runEpoch(ctx context.Context, stream Stream, stored codecs.Position) (*codecs.Outcome, error) {
	e := &epoch{stream: stream, envelope: stored.Last, stored: stored, began: time.Now(), window: newWindow(stream.Delivered)}
	e.work, e.giveUp = context.WithCancelCause(s.life)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer e.giveUp(nil)
	s.epochs.Store(e, nil)
	defer s.epochs.Delete(e)

	unsubscribe, err := receiptTopic(e.envelope.Stream).Subscribe(s.bus, func(receipt codecs.Position, _ func(any)) {
		if receipt.Last.CompareEpoch(e.envelope) >= 0 { // Otherwise it was slow on its way.
			e.credit(receipt)
		}
	})
	if err != nil {
		return nil, err
	}
	defer unsubscribe()
	if s.clustered {
		watcher.Go(func() { e.watch(ctx, s.bus) })
	}

	var outcome *codecs.Outcome
	frames := func(send func(*codecs.Frame) bool) { outcome = e.read(ctx, send) }
	stream.Carry(Epoch{Envelope: e.envelope, Frames: frames, Work: e.work, GiveUp: e.giveUp})
	arrived := e.window.await(e.work, 1)
	stream.Lost.Add(e.window.close())

	switch cause := context.Cause(e.work); {
	case arrived && outcome.Status != codecs.Interrupted:
		return outcome, nil
	case ctx.Err() == nil && s.life.Err() == nil && cause != nil:
		return nil, cause
	}
	return codecs.Stopped(context.Canceled), nil
}

// read sends the source's frames as the window allows, and always the mark of the end.
func (e *epoch) read(ctx context.Context, send func(*codecs.Frame) bool) *codecs.Outcome {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(e.work, stop)()
	e.stream.Source.Seek(e.stored)
	for {
		f := e.next(ctx)
		outcome := f.End
		f.Envelope = e.envelope
		f.Seq = e.window.admit(f)
		f.Name = e.stored.Name
		f.Live = e.stream.Live
		f.Replayed = outcome == nil && !f.Live && f.Index < e.stored.Next
		send(f)
		if outcome != nil {
			return outcome
		}
	}
}

// next waits for credit, and returns the source's next frame or the mark of its end.
func (e *epoch) next(ctx context.Context) *codecs.Frame {
	if !e.window.await(ctx, e.stream.Window) || ctx.Err() != nil {
		return &codecs.Frame{End: codecs.Stopped(context.Canceled)}
	}
	f, outcome := e.stream.Source.Next(ctx)
	if outcome != nil {
		return &codecs.Frame{End: outcome}
	}
	return f
}

// credit takes the stream's position in the sinks.
func (e *epoch) credit(position codecs.Position) {
	if position.Last.CompareEpoch(e.envelope) != 0 {
		e.giveUp(restart("the sinks are at another epoch of it"))
	} else if !e.window.credit(position.Last.Seq, position.End != nil) {
		e.giveUp(restart("the sinks were stopped, and closed it"))
	}
}

// watch asks for credit that does not come, and gives the epoch up if the sinks stay silent. Once ctx
// has ended, the frames on their way have DrainTime to arrive.
func (e *epoch) watch(ctx context.Context, bus link.Bus) {
	defer context.AfterFunc(ctx, func() {
		link.Sleep(e.work, DrainTime)
		e.giveUp(nil)
	})()
	for link.Sleep(e.work, askEvery) {
		switch waited := e.window.stalled(); {
		case waited > patience:
			e.giveUp(restart("nothing has reached the sinks for " + patience.String() + "; check that every stage has a worker"))
		case waited >= askEvery:
			e.askForCredit(bus)
		}
	}
}

func (e *epoch) askForCredit(bus link.Bus) {
	ctx, cancel := context.WithTimeout(e.work, askEvery)
	defer cancel()
	var stored Stored
	if lookupTopic.Ask(ctx, bus, Query{Name: e.stored.Name}, &stored) == nil {
		e.credit(stored.ByName)
	}
}
