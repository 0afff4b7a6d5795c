package topology

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/sinks/files"
	"mien/topology/link"
)

// store is the sinks stage. It begins epochs, writes each stream's frames once and in order, gives
// the sources their credit, and acknowledges what is on disk.
type store struct {
	*process
	*outlets

	mutex sync.Mutex
	// open has the streams that have not ended.
	open map[codecs.Token]*openStream
	// unacked are the deliveries that wait for a sync, or for frames that come before theirs.
	unacked []unacked
	// idle is set when the last open stream has ended, until the journal has rolled.
	idle bool
}

type openStream struct {
	order codecs.Order
	// request is the id of the one that began the epoch.
	request string
}

type unacked struct {
	envelopes []codecs.Envelope
	ack       func()
}

func (p *process) runSinks(ctx context.Context) error {
	existing := p.Existing
	return p.hold(ctx, link.Claim{Stage: Sinks, Key: "folder"}, func(ctx context.Context) error {
		s := &store{process: p, open: map[codecs.Token]*openStream{}}
		var err error
		if s.outlets, err = p.openOutlets(existing); err != nil {
			return err
		}
		existing = files.Extend // if the claim is lost, and taken again
		if err := cmp.Or(s.serve(ctx), s.close()); err != nil {
			return fmt.Errorf("cannot write the results: %w%s", err, s.remedy)
		}
		return nil
	})
}

func (s *store) serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	requests := make(chan func() error)
	stop, err := beginTopic.Subscribe(s.fabric.Bus(), func(request beginRequest, reply func(any)) {
		select {
		case requests <- func() error { return s.begin(request, reply) }:
		case <-ctx.Done():
		}
	})
	if err != nil {
		return err
	}
	defer stop()

	group.Go(func() (err error) {
		deliveries := s.fabric.Receive(ctx, link.Queue{Stage: Sinks})
		for err == nil {
			select {
			case begin := <-requests:
				err = begin()
			case d, open := <-deliveries:
				if !open {
					return nil
				}
				err = s.receive(d)
			}
		}
		return err
	})
	group.Go(func() (err error) {
		for err == nil && link.Sleep(ctx, time.Second) {
			err = s.commit()
		}
		return err
	})
	group.Go(func() (err error) {
		for err == nil && s.pipe != nil && link.Sleep(ctx, 100*time.Millisecond) {
			err = s.pipe.Flush()
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return s.commit()
}

// begin starts a stream's next epoch, which shuts out what is left of the others.
func (s *store) begin(request beginRequest, reply func(any)) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	token := codecs.TokenOf(request.Name)
	position, known := s.ledger.Position(token)
	switch stream := s.open[token]; {
	case position.Next > 0 && request.Identity != "" && request.Identity != position.Identity:
		reply(beginAnswer{Refusal: "the output folder has rows under this name from another file, model or settings; choose another folder, or add --overwrite"})
		return nil
	case position.End.Final(), stream != nil && stream.request == request.ID:
	default:
		mark := &codecs.Frame{Envelope: codecs.Envelope{Run: s.run.ID, Stream: token}, Name: request.Name, Identity: request.Identity}
		if known {
			mark.Epoch = position.Last.Epoch + 1
		}
		if err := s.write([]*codecs.Frame{mark}); err != nil {
			return err
		}
		s.open[token] = &openStream{codecs.Order{Last: mark.Envelope}, request.ID}
		position.Advance(mark)
	}
	reply(beginAnswer{Position: position})
	return nil
}

// stream returns the stream that a frame continues, or nil if its epoch is not the open one.
func (s *store) stream(e codecs.Envelope) *openStream {
	stream := s.open[e.Stream]
	if stream == nil { // Another owner may have begun it.
		position, known := s.ledger.Position(e.Stream)
		if !known || position.End != nil {
			return nil
		}
		stream = &openStream{order: codecs.Order{Last: position.Last}}
		s.open[e.Stream] = stream
	}
	if e.CompareEpoch(stream.order.Last) != 0 {
		return nil
	}
	return stream
}

func (s *store) receive(d link.Delivery) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	start, waiting := time.Now(), unacked{ack: d.Ack}
	var ready []*codecs.Frame
	streams := map[codecs.Token]bool{}
	for _, f := range d.Frames {
		streams[f.Stream] = true
		if stream := s.stream(f.Envelope); stream != nil {
			ready, waiting.envelopes = stream.order.Push(ready, f), append(waiting.envelopes, f.Envelope)
		}
	}
	if err := s.write(ready); err != nil {
		return err
	}
	s.unacked = append(s.unacked, waiting)
	for token := range streams {
		s.sendReceipt(token)
	}
	s.metrics.stage(Sinks).observe(&batch{faces: len(ready), behind: d.Behind}, time.Since(start), 0)
	return nil
}

// write passes frames to the sinks.
func (s *store) write(frames []*codecs.Frame) error {
	if len(frames) == 0 {
		return nil
	}
	for _, sink := range s.sinks {
		if err := sink.Write(frames); err != nil {
			return err
		}
	}
	marks := false
	for _, f := range frames {
		if marks = marks || !f.Analysed(); f.End != nil {
			delete(s.open, f.Stream)
		}
	}
	if s.cluster == nil || !marks {
		return nil
	}
	// A source in another process acts on an epoch's start or end, and may outlive this machine.
	s.idle = len(s.open) == 0
	return s.ledger.Sync()
}

func (s *store) sendReceipt(token codecs.Token) {
	if position, known := s.ledger.Position(token); known {
		receiptTopic(token).Publish(s.fabric.Bus(), position)
	}
}

// commit syncs the journal, then acknowledges the deliveries that are wholly in it, and rolls it if
// that is due. It also repeats the receipts, in case the last were lost.
func (s *store) commit() error {
	s.mutex.Lock()
	var written batch
	s.unacked = slices.DeleteFunc(s.unacked, func(u unacked) bool {
		if slices.ContainsFunc(u.envelopes, s.awaited) {
			return false
		}
		written.acks = append(written.acks, u.ack)
		return true
	})
	for token := range s.open {
		s.sendReceipt(token)
	}
	idle := s.idle
	s.idle = false
	s.mutex.Unlock()

	if err := s.ledger.Sync(); err != nil {
		return err
	}
	written.ack()
	return s.ledger.Maintain(idle)
}

func (s *store) awaited(e codecs.Envelope) bool {
	stream := s.stream(e)
	return stream != nil && !stream.order.Passed(e)
}
