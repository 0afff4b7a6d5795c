// Package live hands a run's rows to subscribers as they come.
package live

import (
	"context"
	"sync"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"mien/codecs"
)

const (
	// queueBytes is about the most that waits for one subscriber. Beyond it the oldest rows are dropped,
	// so all stalled subscribers hold the same frames.
	queueBytes = 32 << 20
	// pace is how long rows gather before they go out as one record.
	pace = 50 * time.Millisecond
)

// Feed is the sink that subscribers draw from. It is safe for concurrent use.
type Feed struct {
	Run codecs.Run

	mutex       sync.Mutex
	subscribers map[*Subscriber]bool
	closed      bool
}

// NewFeed returns a feed with no subscriber.
func NewFeed(run codecs.Run) *Feed { return &Feed{Run: run, subscribers: map[*Subscriber]bool{}} }

// Write queues frames for each subscriber, and never waits for one.
func (f *Feed) Write(frames []*codecs.Frame) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for s := range f.subscribers {
		for _, frame := range frames {
			if s.table.Rows(frame) > 0 && (s.stream == "" || s.stream == frame.Name) {
				s.queue, s.bytes = append(s.queue, frame), s.bytes+s.table.Bytes(frame)
				s.wake()
			}
		}
		for s.bytes > queueBytes && len(s.queue) > 1 {
			rows := s.table.Rows(s.pop())
			s.missed += rows
			s.onMissed(rows)
		}
	}
	return nil
}

// Close lets each subscriber end, once it has what is queued for it.
func (f *Feed) Close() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.closed = true
	for s := range f.subscribers {
		s.wake()
	}
}

// Subscriber follows one table.
type Subscriber struct {
	feed     *Feed
	table    codecs.Table
	stream   string
	onMissed func(rows int)
	woken    chan struct{}
	// These are under the feed's mutex.
	queue         []*codecs.Frame
	bytes, missed int
}

// Subscribe starts to queue a table's rows, of one stream or of all for "". onMissed is told of those
// that are dropped. The caller must Follow.
func (f *Feed) Subscribe(table codecs.Table, stream string, onMissed func(rows int)) *Subscriber {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	s := &Subscriber{feed: f, table: table, stream: stream, onMissed: onMissed, woken: make(chan struct{}, 1)}
	f.subscribers[s] = true
	s.wake()
	return s
}

func (s *Subscriber) wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

func (s *Subscriber) pop() *codecs.Frame {
	frame := s.queue[0]
	s.queue[0], s.queue, s.bytes = nil, s.queue[1:], s.bytes-s.table.Bytes(frame)
	return frame
}

// Follow calls each with every record, and the number of rows that were dropped just before it, until
// the feed has closed, ctx ends or each fails. What is left then counts as dropped.
func (s *Subscriber) Follow(ctx context.Context, each func(record arrow.Record, missed int) error) error {
	defer s.leave()
	batch := codecs.NewBatch(s.table, s.feed.Run)
	for {
		select {
		case <-s.woken:
		case <-ctx.Done():
			return ctx.Err()
		}
		frames, missed, more, end := s.take()
		for _, frame := range frames {
			batch.Append(frame)
		}
		if err := batch.Flush(func(record arrow.Record) error { return each(record, missed) }); err != nil || end {
			return err
		}
		if !more {
			time.Sleep(pace)
		}
	}
}

// take returns the frames for one record. more is set if others wait, and end if none will follow.
func (s *Subscriber) take() (frames []*codecs.Frame, missed int, more, end bool) {
	const recordBytes = 512 << 10
	s.feed.mutex.Lock()
	defer s.feed.mutex.Unlock()
	for until := s.bytes - recordBytes; len(s.queue) > 0 && s.bytes > until; {
		frames = append(frames, s.pop())
	}
	missed, s.missed = s.missed, 0
	if more = len(s.queue) > 0; more {
		s.wake()
	}
	return frames, missed, more, s.feed.closed && !more
}

func (s *Subscriber) leave() {
	s.feed.mutex.Lock()
	defer s.feed.mutex.Unlock()
	delete(s.feed.subscribers, s)
	for len(s.queue) > 0 {
		s.onMissed(s.table.Rows(s.pop()))
	}
}
