package decode

import (
	"context"
	"log/slog"
	"time"

	"mien/codecs"
	"mien/codecs/video"
)

// A frame that has waited longer than stale is decoded, for the sake of those after it, and dropped.
// From hopeless, packets are dropped undecoded up to the next key frame.
const stale, hopeless = 300 * time.Millisecond, time.Second

// Camera gives the fresh frames of a live source, and drops those that its caller is too slow for.
// It reconnects for ever, and its frames' index and pts keep rising when it does.
type Camera struct {
	receiver receiver
	stop     context.CancelFunc
	clock    liveClock
	sampler  sampler

	decoder *video.Decoder
	stamped bool
	// first is the index of the frame in packet number 1.
	first int64
	// last is the newest packet taken from the queue. held counts the packets in the decoder.
	last item
	held int64
	// lost is set while the decoder lacks a frame that the next packets build on.
	lost bool
}

// OpenCamera starts to receive from a camera, to give fps frames a second, or all for 0. Its frames
// follow on from a position.
func OpenCamera(camera video.Camera, fps float64, from codecs.Position, counts *Counts, log *slog.Logger) *Camera {
	ctx, stop := context.WithCancel(context.Background())
	c := &Camera{
		receiver: receiver{camera: camera, counts: counts, log: log, queue: make(chan item, queuePackets)},
		stop:     stop, clock: liveClock{pts: from.PTS, arrival: from.Time}, sampler: sampler{fps: fps}, first: from.Next,
	}
	go c.receiver.run(ctx)
	return c
}

// Next waits for a frame, or else says why there is none. After ctx has ended, it may be called
// again with another.
func (c *Camera) Next(ctx context.Context) (*codecs.Frame, *codecs.Outcome) {
	for ctx.Err() == nil {
		if frame := c.decoded(); frame != nil {
			return frame, nil
		}
		select {
		case <-ctx.Done():
		case next, open := <-c.receiver.queue:
			if !open {
				return nil, Stopped(c.receiver.err)
			}
			c.take(next)
		}
	}
	return nil, Stopped(context.Canceled)
}

// take gives an item to the decoder, or drops it.
func (c *Camera) take(next item) {
	if next.decoder != nil {
		c.closeDecoder()
		c.decoder, c.stamped, c.clock.stamped = next.decoder, next.stamped, false
		return
	}
	c.receiver.bytes.Add(-int64(next.packet.Size()))
	late := time.Since(next.arrival) > hopeless
	if !c.lost && (late || next.number != c.last.number+1) {
		c.lost = true
		c.decoder.Reset()
		c.drop(c.held)
	}
	c.lost, c.last = late || c.lost && !next.packet.Key(), next
	c.held++
	if c.lost {
		next.packet.Free()
		c.drop(1)
	} else if err := c.decoder.Send(next.packet, next.arrival.UnixMicro()); err != nil {
		c.drop(1)
	}
}

// drop gives up on n of the packets that are held.
func (c *Camera) drop(n int64) {
	c.held -= n
	c.receiver.counts.Dropped.Add(n)
}

// decoded returns the decoder's next frame that is wanted and fresh, or nil.
func (c *Camera) decoded() *codecs.Frame {
	const deepestReorder = 16 // H.264 and H.265 hold no more frames back.
	for c.held > 0 {
		decoded, _ := c.decoder.Receive() // A packet that gives no frame is counted below.
		if decoded == nil {
			c.drop(max(c.held-deepestReorder, 0))
			return nil
		}
		c.held--
		frame := &codecs.Frame{Index: c.first + c.last.number - 1 - c.held}
		frame.PTS, frame.Time = c.clock.read(decoded.Stamp, decoded.Stamped && c.stamped, decoded.Tag)
		switch counts := c.receiver.counts; {
		case !c.sampler.take(frame.PTS):
			decoded.Free()
			counts.Skipped.Add(1)
		case time.Since(c.last.arrival) > stale:
			decoded.Free()
			counts.Dropped.Add(1)
		case decoded.Picture(frame) != nil:
			counts.Dropped.Add(1)
		default:
			return frame
		}
	}
	return nil
}

func (c *Camera) closeDecoder() {
	if c.decoder != nil {
		c.decoder.Close()
		c.drop(c.held)
	}
}

// Close disconnects. The frames that were still on their way count as skipped.
func (c *Camera) Close() {
	c.stop()
	for next := range c.receiver.queue {
		if next.decoder != nil {
			next.decoder.Close()
		} else {
			next.packet.Free()
			c.held++
		}
	}
	c.receiver.counts.Skipped.Add(c.held)
	c.held = 0
	c.closeDecoder()
}
