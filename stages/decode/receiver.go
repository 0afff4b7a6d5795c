package decode

import (
	"cmp"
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

// lockoutPauses are those after a refused password; the last one repeats. Hikvision's cameras lock a viewer out
// at the fifth refusal within half an hour.
var lockoutPauses = []time.Duration{10 * time.Second, 5 * time.Minute, 15 * time.Minute}

// Connection is an open camera, real or simulated.
type Connection = video.Connection

// Connect opens a camera, for as long as ctx lasts.
type Connect func(ctx context.Context) (Connection, error)

// Over returns how to reach a real camera.
func Over(camera video.Camera) Connect { return camera.Open }

// item is a packet with its number and time of arrival, or else the start of a connection.
type item struct {
	packet  video.Packet
	number  int64
	arrival time.Time
	// keyDue is when the next key frame should come, by the last two.
	keyDue time.Time

	session *session
}

// session is what the decoding side has of one connection.
type session struct {
	decoder *video.Decoder
	threads int
	stamped bool
	// hangUp has the receiver connect again.
	hangUp context.CancelCauseFunc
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
	// threads is how many the next decoder gets.
	threads int
	// err is why the receiver gave up, once queue is closed.
	err error
}

// run keeps the camera connected until ctx ends, or the address proves to be no camera.
func (r *receiver) run(ctx context.Context) {
	defer close(r.queue)
	pauses := retry.Pauses(firstRetry, slowestRetry)
	refusals := 0
	r.err = retry.Do(ctx, pauses, func() error {
		start := time.Now()
		err := r.receive(ctx)
		wasUp := r.counts.Health().State == Up
		var threads moreThreads
		switch {
		case ctx.Err() != nil:
			return backoff.Permanent(ctx.Err())
		case errors.Is(err, video.ErrRecording) && !r.counts.WasUp.Load():
			return backoff.Permanent(err)
		case errors.As(err, &threads):
			r.threads = int(threads)
			r.log.Info("one core cannot decode the camera; connecting again", "threads", r.threads)
		case errors.Is(err, io.EOF):
			r.down(errors.New("the camera ended the stream"))
		default:
			r.down(err)
		}
		if wasUp && time.Since(start) > firstRetry {
			pauses.Reset()
			refusals = 0
		}
		if errors.Is(err, video.ErrPassword) {
			pause := lockoutPauses[min(refusals, len(lockoutPauses)-1)]
			refusals++
			r.log.Warn("waiting, so that the camera does not lock the account; a reload tries at once", "for", pause)
			return &backoff.RetryAfterError{Duration: pause}
		}
		return err
	})
}

func (r *receiver) down(cause error) {
	r.counts.Refused.Store(errors.Is(cause, video.ErrPassword))
	if r.counts.SetHealth(Down, cause.Error()) {
		r.log.Warn("camera is down; trying again until it is back. "+
			"If it stays down, check its power, address and password", "cause", cause.Error())
	}
}

// receive connects, and reads until that fails or the decoding side hangs up.
func (r *receiver) receive(ctx context.Context) error {
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	in, err := r.connect(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	r.counts.Refused.Store(false)
	decoder, err := in.NewDecoder(r.threads)
	if err != nil {
		return err
	}
	select {
	case r.queue <- item{session: &session{decoder, r.threads, in.Stamped(), hangUp}}:
	case <-ctx.Done():
		decoder.Close()
		return ctx.Err()
	}
	err = r.read(ctx, in)
	return cmp.Or(context.Cause(ctx), err)
}

// read queues the packets from the first key frame on.
func (r *receiver) read(ctx context.Context, in Connection) error {
	next := paced(ctx, in)
	packet, err := r.firstKey(in)
	if err == nil {
		err = r.prove(in, packet, next)
	}
	for err == nil {
		if packet, err = next(); err == nil {
			r.push(packet)
		}
	}
	return err
}

// firstKey passes over the packets that build on frames from before the connection.
func (r *receiver) firstKey(in Connection) (video.Packet, error) {
	const usual = 15 * time.Second
	for start := time.Now(); ; {
		packet, err := in.Read()
		if err != nil || packet.Key() && packet.Size() > 0 {
			return packet, err
		}
		packet.Free()
		if time.Since(start) > usual {
			r.down(errNoKey)
		}
	}
}

// prove queues packets until they give a picture without a fault before it, or else pass a trial. Only then is the
// camera up. This takes a decoder of its own, since under overload the queue may wait for long.
func (r *receiver) prove(in Connection, packet video.Packet, next func() (video.Packet, error)) error {
	decoder, err := in.NewDecoder(1)
	if err != nil {
		packet.Free()
		return err
	}
	defer decoder.Close()
	var t trial
	for flawless := true; err == nil; packet, err = next() {
		sound, faulty := tryPacket(decoder, packet.Copy())
		t.sound += sound
		flawless = flawless && !faulty
		over := t.add(time.Now())
		proven := flawless && sound > 0 || over && !t.garbage()
		if proven && r.counts.SetHealth(Up, "") {
			r.log.Info("camera is up")
		}
		r.push(packet)
		if proven {
			return nil
		} else if over {
			return errGarbage
		}
	}
	return err
}

// tryPacket decodes a packet, and counts the undamaged frames that come out.
func tryPacket(decoder *video.Decoder, packet video.Packet) (sound int, faulty bool) {
	faulty = decoder.Send(packet, 0) != nil
	for {
		frame, err := decoder.Receive()
		if frame == nil {
			return sound, faulty || err != nil
		}
		if frame.Damaged {
			faulty = true
		} else {
			sound++
		}
		frame.Free()
	}
}

// paced returns a function that gives each packet when it is due. It leaves out empty ones, which a decoder would
// take for the end: a webcam sends one for a spoilt frame.
func paced(ctx context.Context, in Connection) func() (video.Packet, error) {
	var pace pacer
	segmented := in.Segmented()
	return func() (video.Packet, error) {
		packet, err := in.Read()
		for ; err == nil && packet.Size() == 0; packet, err = in.Read() {
			packet.Free()
		}
		if err == nil && segmented {
			if due, known := packet.Due(); known {
				pace.wait(ctx, due)
			}
		}
		return packet, err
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
