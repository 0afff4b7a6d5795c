package delivery

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"mien/codecs"
	"mien/topology/link"
)

// Source gives a stream's frames. stages.Source has the contracts.
type Source interface {
	Seek(stored codecs.Position)
	Next(ctx context.Context) (*codecs.Frame, *codecs.Outcome)
}

// Stream is a source on its way to the sinks.
type Stream struct {
	Query
	Source Source
	// Live is set if the source cannot be read again.
	Live bool
	// Window is the most frames that may be between the source and the sinks.
	Window int64
	// Admit decides, before each epoch, how the stream goes on from what is stored. begun is set once this
	// sender has begun an epoch of it. An error ends the stream.
	Admit func(stored Stored, begun bool) (Admission, error)
	// Carry takes an epoch's frames to the first queue, and must take them all: the last is the mark of the end.
	Carry func(epoch Epoch)
	// Delivered counts the frames that reached the sinks, and Lost those that were given up on their way.
	Delivered, Lost *atomic.Int64
}

// Epoch is one that has begun.
type Epoch struct {
	// Envelope is that of its start.
	codecs.Envelope
	Frames iter.Seq[*codecs.Frame]
	// Work ends when the epoch is given up, as by a call of GiveUp.
	Work   context.Context
	GiveUp func(cause error)
}

// Admission says how a stream goes on.
type Admission struct {
	// After is the stored position that it continues, under that position's name. It is zero for a new stream.
	After codecs.Position
	Start codecs.Start
}

// Sender is the sources' end of the protocol. It is safe for concurrent use.
type Sender struct {
	bus link.Bus
	// life ends when the process fails. Nothing is waited for after that.
	life context.Context
	// clustered is set if other processes take part, so that frames can be lost.
	clustered bool
	log       *slog.Logger
	// epochs has each running *epoch as a key.
	epochs sync.Map
}

// NewSender returns a sender that works until life ends.
func NewSender(life context.Context, bus link.Bus, clustered bool, log *slog.Logger) (*Sender, error) {
	s := &Sender{bus: bus, life: life, clustered: clustered, log: log}
	unsubscribe, err := lossTopic.Subscribe(bus, func(l loss, _ func(any)) {
		s.restart(l.concerns, restart("another worker took over its "+l.Stage+" stage"))
	})
	if err == nil {
		context.AfterFunc(life, unsubscribe)
	}
	return s, err
}

// restart is the cause for which an epoch is given up, and another must follow.
type restart string

func (r restart) Error() string { return string(r) }

// Reconnected begins every stream again, since a broker that was away may have lost frames.
func (s *Sender) Reconnected() {
	s.restart(func(*epoch) bool { return true }, "the broker may have lost frames")
}

func (s *Sender) restart(concerned func(*epoch) bool, cause restart) {
	for key := range s.epochs.Range {
		if e := key.(*epoch); concerned(e) {
			e.giveUp(cause)
		}
	}
}

func (l loss) concerns(e *epoch) bool {
	if l.Partition == "" {
		return l.Epoch.Stream == e.envelope.Stream && l.Epoch.CompareEpoch(e.envelope) == 0
	}
	return l.Partition == link.PartitionOf(e.envelope.Stream) && time.Since(e.began) >= l.Ago
}

// Run sends a stream, in as many epochs as it takes, and returns its outcome once the sinks have that.
// When ctx ends, it stops reading and waits for the frames that are on their way.
func (s *Sender) Run(ctx context.Context, stream Stream) *codecs.Outcome {
	for begun := false; ; begun = true {
		position, err := s.begin(ctx, stream, begun)
		if err != nil {
			return codecs.Stopped(err)
		} else if position.End != nil {
			return position.End
		}
		outcome, err := s.runEpoch(ctx, stream, position)
		if err == nil {
			return outcome
		} else if !errors.As(err, new(restart)) {
			return codecs.Stopped(err)
		}
		if stream.Live {
			s.log.Warn("a stream goes on with new track ids", "stream", stream.Name, "cause", err)
		} else {
			s.log.Warn("a file is read again from its start; its stored rows stay", "stream", stream.Name, "cause", err)
		}
	}
}

// begin has the committer begin an epoch, and returns the stream's position at its start. It returns
// the stored position instead, with its End, if nothing is left to analyse.
func (s *Sender) begin(ctx context.Context, stream Stream, begun bool) (codecs.Position, error) {
	if s.clustered {
		defer time.AfterFunc(10*time.Second, func() {
			s.log.Warn("waiting for the sinks; start a worker with --stages sinks", "stream", stream.Name)
		}).Stop()
	}
	for {
		var stored Stored
		if err := lookupTopic.Ask(ctx, s.bus, stream.Query, &stored); err != nil {
			return codecs.Position{}, err
		}
		admission, err := stream.Admit(stored, begun)
		if err != nil || admission.After.End.Final() && !admission.Start.Afresh {
			return admission.After, err
		}
		request := beginRequest{Name: stream.Name, Start: admission.Start, After: admission.After.Last}
		if admission.After.Name != "" {
			request.Name = admission.After.Name
		}
		var answer beginAnswer
		if err := beginTopic.Ask(ctx, s.bus, request, &answer); err != nil || answer.Begun {
			return answer.Position, err
		}
	}
}
