package topology

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"mien/codecs"
)

// window counts the frames of an epoch that are between their source and the sinks.
type window struct {
	epoch codecs.Envelope
	// patience, if set, is how long the sinks may be silent before the frames count as lost.
	patience time.Duration
	// analysed counts the frames that the sinks have.
	analysed *atomic.Int64
	moved    chan struct{}

	mutex sync.Mutex
	// sent and received count messages; frames leaves out the mark of the end.
	sent, received, frames int64
	closed                 bool
}

// admit returns the envelope of the next message.
func (w *window) admit(end bool) codecs.Envelope {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.sent++; !end {
		w.frames++
	}
	envelope := w.epoch
	envelope.Seq = w.sent
	return envelope
}

// credit takes a receipt. Receipts are cumulative, so a lost one does no harm.
func (w *window) credit(receipt codecs.Position, _ func(any)) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.closed || receipt.Last.CompareEpoch(w.epoch) != 0 || receipt.Last.Seq <= w.received {
		return
	}
	w.analysed.Add(min(receipt.Last.Seq, w.frames) - w.received)
	w.received = receipt.Last.Seq
	select {
	case w.moved <- struct{}{}:
	default:
	}
}

// open counts the messages that are on their way.
func (w *window) open() int64 {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.sent - w.received
}

// close ends the count, and returns how many frames did not arrive.
func (w *window) close() int64 {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.closed = true
	return max(w.frames-w.received, 0)
}

// await waits until fewer than limit frames are on their way.
func (w *window) await(ctx context.Context, limit int64) error {
	for w.open() >= limit {
		var timeout <-chan time.Time
		if w.patience > 0 {
			timeout = time.After(w.patience)
		}
		select {
		case <-w.moved:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-timeout:
			return replay("nothing has reached the sinks for " + w.patience.String() + "; check that every stage has a worker")
		}
	}
	return nil
}
