package decode

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"mien/codecs/video"
	"mien/internal/retry"
)

const (
	// The queue between the network and the decoder holds so many packets and bytes at most.
	queuePackets = 256
	queueBytes   = 32 << 20
	// The pause between attempts to connect doubles from about firstRetry to about slowestRetry.
	firstRetry   = 100 * time.Millisecond
	slowestRetry = 2 * time.Second
)

// Counts account for every frame that a camera sent: Received is Analysed + Skipped + Dropped and
// those on their way. Skipped frames were not wanted; dropped ones were.
type Counts struct {
	Received, Analysed, Skipped, Dropped atomic.Int64
	// Up is set while frames arrive.
	Up atomic.Bool
}

// Connection is an open camera. video.Input has the contracts.
type Connection interface {
	NewDecoder(threads int) (*video.Decoder, error)
	Read() (video.Packet, error)
	Stamped() bool
	Segmented() bool
	Close()
}

// Connect opens a camera, for as long as ctx lasts.
type Connect func(ctx context.Context) (Connection, error)

// Over returns how to reach a real camera.
func Over(camera video.Camera) Connect {
	return func(ctx context.Context) (Connection, error) { return camera.Open(ctx) }
}

// item is a packet with its number and time of arrival, or else the decoder for a new connection.
type item struct {
	packet  video.Packet
	number  int64
	arrival time.Time
	// keyDue is when the next key frame should come, by the last two.
	keyDue time.Time

	decoder *video.Decoder
	stamped bool
}

// receiver keeps a camera connected and reads its packets as they come, so that no backlog can build
// in the network, however slow the analysis is.
type receiver struct {
	connect Connect
	counts  *Counts
	log     *slog.Logger
	queue   chan item
	// bytes is the size of the packets in the queue.
	bytes atomic.Int64
	// number counts the packets of all connections, also those that found the queue full.
	number int64
	// newestKey is the number of the last key frame, and keyArrival its time. keyDue is that of item.
	newestKey          atomic.Int64
	keyArrival, keyDue time.Time
	// err is why the receiver gave up, once queue is closed.
	err error
}

// run keeps the camera connected until ctx ends, or the address proves to be no camera.
func (r *receiver) run(ctx context.Context) {
	defer close(r.queue)
	pauses := retry.Pauses(firstRetry, slowestRetry)
	reported := ""
	r.err = retry.Do(ctx, pauses, func() error {
		start := time.Now()
		err := r.receive(ctx)
		wasUp := r.counts.Up.Swap(false)
		switch {
		case ctx.Err() != nil:
			return backoff.Permanent(ctx.Err())
		case errors.Is(err, video.ErrRecording):
			return backoff.Permanent(err)
		case errors.Is(err, io.EOF):
			err = errors.New("the camera ended the stream")
		}
		if wasUp || err.Error() != reported {
			reported = err.Error()
			r.log.Warn("camera is down; trying again until it is back. "+
				"If it stays down, check its power, address and password", "cause", reported)
		}
		if wasUp && time.Since(start) > firstRetry {
			pauses.Reset()
		}
		return err
	})
}

// receive connects, and reads until that fails.
func (r *receiver) receive(ctx context.Context) error {
	in, err := r.connect(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	decoder, err := in.NewDecoder(1)
	if err != nil {
		return err
	}
	select {
	case r.queue <- item{decoder: decoder, stamped: in.Stamped()}:
	case <-ctx.Done():
		decoder.Close()
		return ctx.Err()
	}

	var pace pacer
	segmented := in.Segmented()
	for {
		packet, err := in.Read()
		if err != nil {
			return err
		}
		if !r.counts.Up.Load() { // The stream starts at its first key frame.
			if !packet.Key() {
				packet.Free()
				continue
			}
			r.counts.Up.Store(true)
			r.log.Info("camera is up")
		}
		due, known := packet.Due()
		if known && segmented {
			pace.wait(ctx, due)
		}
		r.push(packet)
	}
}

// push queues a packet, or drops it if the queue is full. It never waits.
func (r *receiver) push(packet video.Packet) {
	r.number++
	r.counts.Received.Add(1)
	if len(r.queue) == cap(r.queue) || r.bytes.Load() > queueBytes {
		r.counts.Dropped.Add(1)
		packet.Free()
		return
	}
	now := time.Now()
	if packet.Key() {
		r.newestKey.Store(r.number)
		r.keyDue = now.Add(now.Sub(r.keyArrival))
		r.keyArrival = now
	}
	r.bytes.Add(int64(packet.Size()))
	r.queue <- item{packet: packet, number: r.number, arrival: now, keyDue: r.keyDue}
}

// pacer spreads the frames of a segment over the time that they cover.
type pacer struct{ origin time.Time }

func (p *pacer) wait(ctx context.Context, due float64) {
	const (
		longestGap = 5 * time.Second
		// A little faster than life, so that a late segment does not delay all that follow.
		haste = 0.95
	)
	offset := time.Duration(haste * due * float64(time.Second))
	early := time.Until(p.origin.Add(offset))
	if early < 0 || early > longestGap {
		p.origin = time.Now().Add(-offset)
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(early):
	}
}
