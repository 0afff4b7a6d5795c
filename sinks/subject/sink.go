package subject

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"mien/codecs"
	"mien/sinks"
	"mien/sinks/live"
)

// Declaration declares the sink.
var Declaration = sinks.Declare(open, "nats")

// Settings are the sink's keys.
type Settings struct {
	URL    string        `yaml:"url" doc:"The broker, if it is not the pipeline's."`
	Retain time.Duration `yaml:"retain" default:"1d" min:"1s" doc:"How long the broker keeps the rows."`
}

// Settle implements sinks.Settler.
func (s *Settings) Settle(topology sinks.Topology) (_ sinks.Place, err error) {
	s.URL, err = topology.Brokers(s.URL)
	if err == nil && s.URL == "" {
		err = errors.New("is required, since the pipeline has no nats")
	}
	return sinks.Place{Key: "url", Value: s.URL, Shown: topology.RowsSubject()}, err
}

// lastChance is how long the broker has, at the end of a run, to take the rows that wait.
const lastChance = 5 * time.Second

// sink publishes each table from a goroutine of its own, so that a slow broker holds nothing up.
type sink struct {
	feed       *live.Feed
	broker     sinks.Broker
	publishers sync.WaitGroup
	// publishing ends when the sink gives up. Its cause is a fault of the broker that will not clear, if there is one.
	publishing context.Context
	giveUp     context.CancelCauseFunc
	lost       atomic.Int64
}

func open(settings *Settings, env sinks.Env) (sinks.Sink, error) {
	broker, err := env.Connect(settings.URL, settings.Retain)
	if err != nil {
		return nil, err
	}
	s := &sink{feed: live.NewFeed(env.Run), broker: broker}
	s.publishing, s.giveUp = context.WithCancelCause(context.Background())
	missed := func(rows int) {
		s.lost.Add(int64(rows))
		env.Missed(rows)
	}
	for _, table := range codecs.Written(env.Run) {
		publisher := New(s.feed, table, missed)
		s.publishers.Go(func() {
			if err := publisher.Run(s.publishing, s.publish); err != nil {
				s.giveUp(err)
			}
		})
	}
	return s, nil
}

func (s *sink) publish(ctx context.Context, m Message) error {
	return s.broker.Publish(ctx, m.Table, m.ID, m.Headers, m.Data)
}

func (s *sink) Write(frames []*codecs.Frame) error { return s.feed.Write(frames) }

// Flush fails once the broker has refused the rows for good.
func (s *sink) Flush() error {
	if cause := context.Cause(s.publishing); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

func (s *sink) Close() error {
	defer s.broker.Close()
	defer s.giveUp(nil)
	defer time.AfterFunc(lastChance, func() { s.giveUp(nil) }).Stop()
	s.feed.Close()
	s.publishers.Wait()
	if err := s.Flush(); err != nil {
		return err
	}
	if lost := s.lost.Load(); lost > 0 {
		return fmt.Errorf("%d rows did not reach the nats sink's broker", lost)
	}
	return nil
}
