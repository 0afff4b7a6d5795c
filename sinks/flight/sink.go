package flight

import (
	"mien/codecs"
	"mien/sinks"
	"mien/sinks/live"
)

// Declaration declares the sink.
var Declaration = sinks.Declare(open, "flight")

// Settings are the sink's keys.
type Settings struct {
	Address string `yaml:"address" default:"127.0.0.1:8815" doc:"HOST:PORT."`
}

// Settle implements sinks.Settler.
func (s *Settings) Settle(topology sinks.Topology) (_ sinks.Place, err error) {
	s.Address, err = topology.Listening(s.Address)
	return sinks.Place{Key: "address", Value: s.Address, Shown: s.Address}, err
}

// sink is a server that also has the rows of a run as they come.
type sink struct {
	feed *live.Feed
	stop func()
}

func open(settings *Settings, env sinks.Env) (sinks.Sink, error) {
	feed := live.NewFeed(env.Run)
	address, stop, err := Serve(settings.Address, env.Access, Rows{Run: env.Run, Stored: env.Stored, Live: feed, OnMissed: env.Missed})
	if err != nil {
		return nil, err
	}
	env.Log.Info("serving Arrow Flight", "address", address.String())
	return sink{feed, stop}, nil
}

func (s sink) Write(frames []*codecs.Frame) error { return s.feed.Write(frames) }

func (s sink) Flush() error { return nil }

func (s sink) Close() error {
	s.feed.Close()
	s.stop()
	return nil
}
