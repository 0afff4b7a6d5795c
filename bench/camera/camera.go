package camera

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"mien/codecs"
	"mien/codecs/video"
	"mien/stages/decode"
	"mien/topology/link"
)

// Camera shows footage to each connection, from its first frame and on time. It is safe for concurrent use.
type Camera struct {
	footage *Footage
	// phase is when, within each second, its key frames are due.
	phase time.Duration

	mutex sync.Mutex
	// starts has when the first frame of each connection was due.
	starts []time.Time
	// fault is the last that the camera was given, at the time since.
	fault Fault
	since time.Time

	// The last frame that Due saw was of this connection. By the promptest frame of the connection, one
	// with the index 0 would have arrived at origin.
	connection int
	origin     time.Time
	// lag is the least time that a frame of the first connection took to arrive.
	lag time.Duration
}

// New returns the camera with this number. Cameras' frames are spread in time, as real ones are.
func (f *Footage) New(number int) *Camera {
	_, phase := math.Modf(float64(number) * math.Phi)
	return &Camera{footage: f, phase: time.Duration(phase * float64(time.Second))}
}

// Due returns when a frame that came from the camera was due. It takes them in order. A connection may
// lose its last frames uncounted, so after the first one Due goes by arrivals, less the usual lag.
func (c *Camera) Due(f *codecs.Frame) time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for c.connection+1 < len(c.starts) && c.starts[c.connection+1].Before(f.Arrival()) {
		c.connection++
		c.origin = time.Time{}
	}
	played := time.Duration(f.Index) * c.footage.interval
	if origin := f.Arrival().Add(-played); c.origin.IsZero() || origin.Before(c.origin) {
		c.origin = origin
	}
	if c.connection == 0 {
		c.lag = c.origin.Sub(c.starts[0])
	}
	return c.origin.Add(played - c.lag)
}

// showing is one connection's pass through the footage.
type showing struct {
	*Camera
	ctx context.Context
	// opened is when the viewer connected, and start when the first frame is due.
	opened, start time.Time
	shown         int
}

func (c *Camera) show(ctx context.Context) *showing {
	const setUp = 100 * time.Millisecond // for the connection to be ready
	start := time.Now().Add(setUp - c.phase).Truncate(time.Second).Add(time.Second + c.phase)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.starts = append(c.starts, start)
	return &showing{Camera: c, ctx: ctx, opened: time.Now(), start: start}
}

// next waits until a frame is due, and returns it with its time from the start.
func (s *showing) next() (frame, time.Duration, error) {
	f := s.footage.frames[s.shown%len(s.footage.frames)]
	at := time.Duration(s.shown) * s.footage.interval
	s.shown++
	link.Sleep(s.ctx, time.Until(s.start.Add(at)))
	f, err := s.suffer(f)
	return f, at, cmp.Or(s.ctx.Err(), err)
}

// Connect opens the camera within the process.
func (c *Camera) Connect(ctx context.Context) (decode.Connection, error) { return c.show(ctx), nil }

func (s *showing) Read() (video.Packet, error) {
	f, _, err := s.next()
	if err != nil {
		return video.Packet{}, err
	}
	return video.NewPacket(f.data, f.key), nil
}

func (s *showing) NewDecoder(threads int) (*video.Decoder, error) {
	return s.footage.file.NewDecoder(threads)
}

func (s *showing) Stamped() bool   { return false }
func (s *showing) Segmented() bool { return false }
func (s *showing) Close()          {}
