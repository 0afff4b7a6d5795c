package decode

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"mien/codecs"
)

const (
	// A packet that has waited longer than stale is not analysed.
	stale = 500 * time.Millisecond
	// A camera may as well be blind for briefGap: no spare decode is spent so close to a key frame.
	briefGap = 1200 * time.Millisecond
)

// Live describes how to read a camera.
type Live struct {
	Connect Connect
	// FPS is the frames to give for each second; 0 takes them all.
	FPS float64
	// From is where the camera's earlier frames ended.
	From  codecs.Position
	Turns Turns
	// Shedder is shared by the cameras that share Turns. A lone camera needs none.
	Shedder *Shedder
	// Cores is the most that may decode the camera, where one is too slow.
	Cores int
	// Pulse, if set, has Next give a mark that is Down for each tick while the camera is down.
	Pulse  <-chan time.Time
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
	service  service

	// session is the current connection's, and so are the two judges after it.
	*session
	trial  trial
	strain strain
	// last is the newest packet taken from the queue.
	last item
	// held counts the packets that were taken from the queue, and have neither given a frame nor been counted.
	held int64
	// fed is the arrival of the last packet that was decoded, or could have been.
	fed time.Time
	// lost is set while the decoder lacks a frame that the next packets build on.
	lost bool
}

// OpenCamera starts to receive from a camera.
func OpenCamera(live Live) *Camera {
	ctx, stop := context.WithCancel(context.Background())
	live.Shedder = cmp.Or(live.Shedder, NewShedder(1))
	c := &Camera{
		Live:     live,
		stop:     stop,
		clock:    liveClock{pts: live.From.PTS, arrival: live.From.Time},
		sampler:  sampler{fps: live.FPS},
		receiver: receiver{connect: live.Connect, counts: live.Counts, log: live.Log, queue: make(chan item, queuePackets), threads: 1},
	}
	go c.receiver.run(ctx)
	return c
}

// Next waits for a frame, or else says why there is none. After ctx has ended, it may be called
// again with another.
func (c *Camera) Next(ctx context.Context) (*codecs.Frame, *codecs.Outcome) {
	frame := c.decoded(true)
	for frame == nil && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-c.Pulse:
			if c.Counts.Health().State == Down {
				frame = &codecs.Frame{Down: true, Time: time.Now().UnixMicro()}
			}
		case next, open := <-c.receiver.queue:
			switch {
			case !open:
				return nil, codecs.Stopped(c.receiver.err)
			case next.session != nil:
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
	c.session = next.session
	c.trial = trial{}
	c.strain = strain{}
	c.fed = time.Now()
	c.clock.stamped = false
}

// take decodes a packet in its turn, or sheds it. A frame that comes of it keeps the turn until its
// picture is released.
func (c *Camera) take(ctx context.Context, next item) *codecs.Frame {
	c.receiver.bytes.Add(-int64(next.packet.Size()))
	if next.number != c.last.number+1 { // The queue was full, and what it dropped may have held key frames.
		c.lost = true
		c.fed = next.arrival
	}
	footage := min(next.arrival.Sub(c.last.arrival), stale)
	c.last = next
	c.held++
	decodable := !c.lost || next.packet.Key()
	if decodable {
		c.fed = next.arrival
	} else if next.arrival.Sub(c.fed) > keyPatience {
		c.hangUp(errNoKey)
	}
	switch {
	case decodable && c.awaitTurn(ctx):
		c.service.add(footage)
		return c.decodeInTurn()
	case ctx.Err() != nil:
		c.lose(&c.Counts.Skipped)
	case decodable && c.keyIsFar() && c.Shedder.adjust(-1):
		c.decode(false)
	default:
		c.Shedder.adjust(-forfeited)
		c.lose(&c.Counts.Dropped)
	}
	return nil
}

// awaitTurn reports whether the last packet got a turn before it grew stale.
func (c *Camera) awaitTurn(ctx context.Context) bool {
	ctx, cancel := context.WithDeadline(ctx, c.last.arrival.Add(stale))
	defer cancel()
	if ctx.Err() != nil {
		return false
	}
	if c.lost || c.Shedder.mild() || time.Since(c.service.ranked) >= shortestRun {
		c.service.rerank()
	}
	return c.Shedder.acquire(ctx, c.Turns, c.service.rank) == nil
}

// keyIsFar reports whether the camera would be blind for long if the last packet were not decoded.
func (c *Camera) keyIsFar() bool {
	waiting := c.receiver.newestKey.Load() > c.last.number
	return !waiting && c.last.keyDue.Sub(c.last.arrival).Abs() > briefGap // One that is overdue may take any time.
}

func (c *Camera) decodeInTurn() *codecs.Frame {
	frame := c.decode(true)
	if frame == nil {
		c.Turns.Release(1)
		return nil
	}
	c.Shedder.adjust(earned)
	frame.Picture.OnRelease(func() { c.Turns.Release(1) })
	return frame
}

// decode sends the last packet to the decoder. Unless the packet is fresh, its frames are dropped.
func (c *Camera) decode(fresh bool) *codecs.Frame {
	start := time.Now()
	if c.lost {
		c.decoder.Reset()
		c.drop(c.held - 1)
		c.trial = trial{}
		c.lost = false
	}
	var frame *codecs.Frame
	spent := cpuTime(func() {
		if err := c.decoder.Send(c.last.packet, c.last.arrival.UnixMicro()); err != nil {
			c.drop(1)
		}
		frame = c.decoded(fresh)
	})
	c.Timed(time.Since(start))
	c.judge(spent)
	return frame
}

// judge hangs up on a camera that sends garbage, or that needs a decoder with more threads.
func (c *Camera) judge(spent time.Duration) {
	if c.trial.add(c.last.arrival) {
		if c.trial.garbage() {
			c.hangUp(errGarbage)
		}
		c.trial = trial{}
	}
	if threads := min(c.strain.add(c.last, spent), c.Cores); c.threads == 1 && threads > 1 {
		c.hangUp(moreThreads(threads))
	}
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

// decoded returns the decoder's next frame that is wanted, or nil. Unless fresh is set, it drops them all.
func (c *Camera) decoded(fresh bool) *codecs.Frame {
	for c.held > 0 {
		decoded, _ := c.decoder.Receive() // A packet that gives no frame is counted below.
		if decoded == nil {
			c.drop(max(c.held-deepestReorder-int64(c.threads-1), 0))
			return nil
		}
		c.held--
		if !decoded.Damaged {
			c.trial.sound++
		}
		frame := &codecs.Frame{Index: c.From.Next + c.last.number - 1 - c.held}
		frame.PTS, frame.Time = c.clock.read(decoded.Stamp, decoded.Stamped && c.stamped, decoded.Tag)
		switch {
		case !c.sampler.take(frame.PTS):
			decoded.Free()
			c.Counts.Skipped.Add(1)
		case !fresh:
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
	if c.session != nil {
		c.decoder.Close()
		c.drop(c.held)
	}
}

// Close disconnects. The frames that were still on their way count as skipped.
func (c *Camera) Close() {
	c.stop()
	for next := range c.receiver.queue {
		if next.session != nil {
			next.session.decoder.Close()
		} else {
			next.packet.Free()
			c.held++
		}
	}
	c.Counts.Skipped.Add(c.held)
	c.held = 0
	c.closeDecoder()
}
