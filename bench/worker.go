package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"mien/topology/link"
)

// Work runs some stages in each run of a measurement that another process makes, until that one is done
// or gone. It waits so long for it to start.
func (b Bench) Work(ctx context.Context, wait time.Duration) error {
	dialling, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	bus, hangUp, err := b.dial(dialling)
	if err != nil {
		return fmt.Errorf("cannot reach the broker: %w", err)
	}
	defer hangUp()
	b.Log.Info("waiting for mien bench load or mien bench capacity")
	self, current := status{ID: rand.Text()}, &share{stop: func() {}}
	defer func() { current.stop() }()
	for ; link.Sleep(ctx, statusEvery); wait = absence {
		var given orders
		asking, cancel := context.WithTimeout(ctx, wait)
		err := statusTopic.Ask(asking, bus, current.tell(self), &given)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("no measurement was heard of for %s", wait)
		} else if err != nil || given.Done {
			return nil
		}
		if given.Run != self.Run {
			current.stop()
			self.Run, current = given.Run, b.start(ctx, given)
		}
	}
	return nil
}

// share is a worker's part in one run.
type share struct {
	pipeline *pipeline
	// ended gets why the pipeline stopped by itself.
	ended chan error
	fault error
	stop  func()
}

func (b Bench) start(ctx context.Context, given orders) *share {
	s := &share{ended: make(chan error, 1), stop: func() {}}
	if given.Cameras == 0 {
		return s
	}
	b.Log.Info("taking part in a run", "cameras", given.Cameras)
	if s.pipeline, s.fault = b.newPipeline(sources(given.URL, b.alike(given.Cameras))); s.fault != nil {
		return s
	}
	running, stop := context.WithCancel(ctx)
	go func() {
		defer close(s.ended)
		defer s.pipeline.remove()
		s.ended <- s.pipeline.run(running)
	}()
	s.stop = func() {
		stop()
		for range s.ended { // It only waits.
		}
	}
	return s
}

// tell fills in a worker's status.
func (s *share) tell(self status) status {
	select {
	case err := <-s.ended:
		s.fault = errors.Join(s.fault, err)
	default:
	}
	if s.fault == nil && s.pipeline != nil {
		self.Usage, s.fault = usageOf(s.pipeline.options.Metrics)
	}
	if s.fault != nil {
		self.Fault = s.fault.Error()
	}
	return self
}
