package decode

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"mien/codecs"
	"mien/codecs/video"
)

const (
	// A packet that has waited longer than stale is dropped.
	stale = 500 * time.Millisecond
	// After a hiccup, stale packets are still decoded for up to catchUp, for the sake of those that
	// build on them. Under lasting overload that would take the time that analysis needs, so it is
	// done once in each rest. Otherwise packets are dropped undecoded up to the next key frame.
	catchUp = 500 * time.Millisecond
	rest    = 20 * time.Second
)

// Turns lets a few frames at a time, of all cameras, be in work, in the order of asking. Overload so
// makes packets wait, which is cheap and fair, and not half-analysed frames.
type Turns interface {
	Acquire(ctx context.Context, n int64) error
	Release(n int64)
}

// Live describes how to read a camera.
type Live struct {
	Connect Connect
	// FPS is the frames to give for each second; 0 takes them all.
	FPS float64
	// From is where the camera's earlier frames ended.
	From   codecs.Position
	Turns  Turns
	Counts *Counts
	// Timed is told how long each packet took to decode.
	Timed func(time.Duration)
	Log   *slog.Logger
}

// Camera gives the fresh frames of a live source, and drops those that its caller is too slow for.
// It reconnects for ever, and its frames' index and pts keep rising when it does.
type Camera struct {
	Live
	receiver receiver
	stop     context.CancelFunc
	clock    liveClock
	sampler  sampler

	decoder *video.Decoder
	stamped bool
	// last is the newest packet taken from the queue.
	last item
	// held counts the packets that were taken from the queue, and have neither given a frame nor been counted.
	held int64
	// lost is set while the decoder lacks a frame that the next packets build on.
	lost bool
	// late is set if the last packet was stale.
	late bool
	// behind is when the last attempt to catch up began.
	behind time.Time
}

// OpenCamera starts to receive from a camera.
func OpenCamera(live Live) *Camera {
	ctx, stop := context.WithCancel(context.Background())
	c := &Camera{
		Live:     live,
		stop:     stop,
		clock:    liveClock{pts: live.From.PTS, arrival: live.From.Time},
		sampler:  sampler{fps: live.FPS},
		receiver: receiver{connect: live.Connect, counts: live.Counts, log: live.Log, queue: make(chan item, queuePackets)},
	}
	go c.receiver.run(ctx)
	return c
}

// Next waits for a frame, or else says why there is none. After ctx has ended, it may be called
// again with another.
func (c *Camera) Next(ctx context.Context) (*codecs.Frame, *codecs.Outcome) {
	frame := c.decoded()
	for frame == nil && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case next, open := <-c.receiver.queue:
			switch {
			case !open:
				return nil, codecs.Stopped(c.receiver.err)
			case next.decoder != nil:
				c.reconnected(next)
			default:
				frame = c.take(ctx, next)
			}
		}
	}
	if frame == nil {
		return nil, codecs.Stopped(context.Canceled)
	}
	return frame, nil
}

// reconnected changes to the decoder of a new connection, whose timestamps start anew.
func (c *Camera) reconnected(next item) {
	c.closeDecoder()
	c.decoder = next.decoder
	c.stamped = next.stamped
	c.clock.stamped = false
}

// take decodes a packet in its turn, or drops it. A frame that comes of it keeps the turn until its
// picture is released.
func (c *Camera) take(ctx context.Context, next item) *codecs.Frame {
	c.receiver.bytes.Add(-int64(next.packet.Size()))
	follows := !c.lost && next.number == c.last.number+1
	c.last = next
	c.held++
	decodable := follows || next.packet.Key()
	if !decodable || c.tooLate() {
		c.lose(&c.Counts.Dropped)
		return nil
	}
	if err := c.Turns.Acquire(ctx, 1); err != nil {
		c.lose(&c.Counts.Skipped)
		return nil
	}
	start := time.Now()
	frame := c.decode(follows)
	c.Timed(time.Since(start))
	if frame == nil {
		c.Turns.Release(1)
		return nil
	}
	frame.Picture.OnRelease(func() { c.Turns.Release(1) })
	return frame
}

// decode sends the last packet to the decoder. follows says whether the decoder has had the packet before it.
func (c *Camera) decode(follows bool) *codecs.Frame {
	if c.tooLate() { // The wait for the turn may have been long.
		c.lose(&c.Counts.Dropped)
		return nil
	}
	if !follows {
		c.decoder.Reset()
		c.drop(c.held - 1)
	}
	c.lost = false
	if err := c.decoder.Send(c.last.packet, c.last.arrival.UnixMicro()); err != nil {
		c.drop(1)
	}
	return c.decoded()
}

// tooLate reports whether the last packet is not even worth decoding. It starts an attempt to catch
// up, if one is due.
func (c *Camera) tooLate() bool {
	c.late = time.Since(c.last.arrival) > stale
	if c.late && time.Since(c.behind) > rest {
		c.behind = time.Now()
	}
	return c.late && time.Since(c.behind) > catchUp
}

// lose gives up the last packet, and with it what the decoder holds back. It adds them to count.
func (c *Camera) lose(count *atomic.Int64) {
	c.last.packet.Free()
	count.Add(c.held)
	c.held = 0
	c.lost = true
}

// drop gives up on n of the packets that are held.
func (c *Camera) drop(n int64) {
	c.held -= n
	c.Counts.Dropped.Add(n)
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
		frame := &codecs.Frame{Index: c.From.Next + c.last.number - 1 - c.held}
		frame.PTS, frame.Time = c.clock.read(decoded.Stamp, decoded.Stamped && c.stamped, decoded.Tag)
		switch {
		case !c.sampler.take(frame.PTS):
			decoded.Free()
			c.Counts.Skipped.Add(1)
		case c.late:
			decoded.Free()
			c.Counts.Dropped.Add(1)
		default:
			if err := decoded.Picture(frame); err == nil {
				return frame
			}
			c.Counts.Dropped.Add(1)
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
	c.Counts.Skipped.Add(c.held)
	c.held = 0
	c.closeDecoder()
}
