package delivery

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mien/codecs"
)

// window counts the messages of an epoch that are between their source and the sinks.
type window struct {
	// delivered counts the frames that the sinks have.
	delivered *atomic.Int64
	moved     chan struct{}

	mutex sync.Mutex
	// sent and received count messages. ended is set once the last was the mark of the end.
	sent, received int64
	ended          bool
	// frames has the seq of each frame on its way. Marks are no frames.
	frames []int64
	// waitingSince is when credit last came, or a message was sent with none on its way.
	waitingSince time.Time
	closed       bool
}

func newWindow(delivered *atomic.Int64) *window {
	return &window{delivered: delivered, moved: make(chan struct{}, 1)}
}

// admit returns the seq of the next message.
func (w *window) admit(f *codecs.Frame) int64 {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.sent == w.received {
		w.waitingSince = time.Now()
	}
	w.sent++
	w.ended = f.End != nil
	if !w.ended && !f.Down {
		w.frames = append(w.frames, w.sent)
	}
	return w.sent
}

// credit takes the seq of the last message in the sinks. Receipts are cumulative, so a lost one does no
// harm. It returns false if that message is an end which the sinks wrote themselves.
func (w *window) credit(seq int64, end bool) (ours bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	ours = !end || seq == w.sent && w.ended
	if !ours {
		seq--
	}
	if w.closed || seq <= w.received {
		return ours
	}
	arrived, _ := slices.BinarySearch(w.frames, seq+1)
	w.frames = w.frames[arrived:]
	w.delivered.Add(int64(arrived))
	w.received = seq
	w.waitingSince = time.Now()
	select {
	case w.moved <- struct{}{}:
	default:
	}
	return ours
}

// open counts the messages that are on their way.
func (w *window) open() int64 {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.sent - w.received
}

// stalled returns for how long messages have been on their way with no credit.
func (w *window) stalled() time.Duration {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.sent == w.received {
		return 0
	}
	return time.Since(w.waitingSince)
}

// await waits until fewer than limit messages are on their way. It returns false if ctx ends first.
func (w *window) await(ctx context.Context, limit int64) bool {
	for w.open() >= limit {
		select {
		case <-w.moved:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// close ends the count, and returns how many frames did not arrive.
func (w *window) close() int64 {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.closed = true
	return int64(len(w.frames))
}
