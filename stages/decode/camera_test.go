package decode

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"

	"mien/codecs"
	"mien/codecs/video"
	kit "mien/internal/testkit"
)

// These tests run on the clock of testing/synctest, on which decoding takes no time.

const (
	interval = 40 * time.Millisecond
	keyEvery = 25
)

// footage is one group of real H.264 pictures, which a scripted camera sends again and again.
type footage struct {
	input   *video.File
	packets [][]byte
}

func newFootage(t *testing.T, bFrames string) footage { return newGroup(t, keyEvery, bFrames) }

func newGroup(t *testing.T, frames int, bFrames string) footage {
	path := kit.FFmpeg(t, "clip.h264", "-f", "lavfi", "-i", "testsrc=size=64x48:rate=25", "-frames:v", strconv.Itoa(frames),
		"-pix_fmt", "yuv420p", "-c:v", "libx264", "-sc_threshold", "0", "-bf", bFrames)
	input, err := video.OpenFile(context.Background(), path, 1)
	require.NoError(t, err)
	t.Cleanup(input.Close)
	f := footage{input: input}
	for range frames {
		packet, err := input.Read()
		require.NoError(t, err)
		f.packets = append(f.packets, bytes.Clone(packet.Bytes()))
		packet.Free()
	}
	return f
}

// script is a connection that sends the packets from next to before end, and then fails or falls silent.
type script struct {
	footage
	next, end int
	// pause comes before each packet.
	pause time.Duration
	// padding is added to the size of each packet.
	padding int
	// spoil, if set, changes each packet.
	spoil   func(number int, data []byte, key bool) ([]byte, bool)
	failure error
	ctx     context.Context
}

func (s *script) NewDecoder(threads int) (*video.Decoder, error) { return s.input.NewDecoder(threads) }
func (s *script) Stamped() bool                                  { return false }
func (s *script) Segmented() bool                                { return false }
func (s *script) Close()                                         {}

func (s *script) Read() (video.Packet, error) {
	if s.next == s.end && s.failure != nil {
		return video.Packet{}, s.failure
	}
	due := time.After(s.pause)
	if s.next == s.end {
		due = nil
	}
	select {
	case <-due:
	case <-s.ctx.Done():
		return video.Packet{}, s.ctx.Err()
	}
	place := s.next % len(s.packets)
	s.next++
	data, key := slices.Concat(s.packets[place], make([]byte, s.padding)), place == 0
	if s.spoil != nil {
		data, key = s.spoil(s.next, data, key)
	}
	return video.NewPacket(data, key), nil
}

// live returns a camera that sends n packets at its frame rate.
func (f footage) live(n int) *script { return &script{footage: f, end: n, pause: interval} }

// connections plays one script for each attempt to connect.
func connections(scripts ...*script) Connect {
	return func(ctx context.Context) (Connection, error) {
		next := scripts[0]
		scripts = scripts[1:]
		next.ctx = ctx
		return next, nil
	}
}

// viewer is a camera's caller, and keeps what it was given.
type viewer struct {
	*Camera
	t       *testing.T
	turns   *semaphore.Weighted
	log     bytes.Buffer
	indices []int64
	pts     []float64
	decodes int
}

func newViewer(t *testing.T, live Live) *viewer {
	v := &viewer{t: t, turns: semaphore.NewWeighted(1)}
	live.Turns = v.turns
	live.Counts = new(Counts)
	live.Timed = func(time.Duration) { v.decodes++ }
	live.Log = slog.New(slog.NewTextHandler(&v.log, nil))
	v.Camera = OpenCamera(live)
	return v
}

// watch takes frames for a time, and works on each for cost.
func (v *viewer) watch(length, cost time.Duration) {
	// If the time ended just as a packet arrived, chance would decide whether that packet is decoded.
	ctx, cancel := context.WithTimeout(v.t.Context(), length+time.Nanosecond)
	defer cancel()
	for {
		frame, _ := v.Next(ctx)
		if frame == nil {
			return
		}
		if v.held == 0 { // A frame that the decoder held back is older than the packet that let it out.
			require.LessOrEqual(v.t, time.Since(time.UnixMicro(frame.Time)), stale+time.Microsecond)
		}
		v.indices = append(v.indices, frame.Index)
		v.pts = append(v.pts, frame.PTS)
		v.Counts.Analysed.Add(1)
		time.Sleep(cost)
		frame.DropPicture()
	}
}

type tally struct{ analysed, skipped, dropped int64 }

// finish closes the camera, and checks what must hold whatever happened.
func (v *viewer) finish() tally {
	v.Close()
	counted := tally{v.Counts.Analysed.Load(), v.Counts.Skipped.Load(), v.Counts.Dropped.Load()}
	require.Equal(v.t, v.Counts.Received.Load(), counted.analysed+counted.skipped+counted.dropped, "%+v", counted)
	require.True(v.t, v.turns.TryAcquire(1), "the turn was given back")
	for i := 1; i < len(v.indices); i++ {
		require.Greater(v.t, v.indices[i], v.indices[i-1])
		require.Greater(v.t, v.pts[i], v.pts[i-1])
	}
	return counted
}

// span returns the indices from first to before end.
func span(first, end int64) (indices []int64) {
	for i := first; i < end; i++ {
		indices = append(indices, i)
	}
	return indices
}

func TestCameraDropping(t *testing.T) {
	clip, long := newFootage(t, "0"), newGroup(t, 10*keyEvery, "0")
	// Packet i arrives at (i+1) × interval. Each stall ends between two packets.
	const stall = 2*time.Second + interval/4
	for name, test := range map[string]func(*testing.T){
		"nothing is dropped for a caller that keeps up": func(t *testing.T) {
			v := newViewer(t, Live{Connect: connections(clip.live(100)), From: codecs.Position{Next: 7}})
			v.watch(time.Minute, interval/2)
			require.Equal(t, tally{analysed: 100}, v.finish())
			require.Equal(t, span(7, 107), v.indices)
		},
		"frames that fps leaves out are skipped": func(t *testing.T) {
			v := newViewer(t, Live{Connect: connections(clip.live(100)), FPS: 5})
			v.watch(time.Minute, 0)
			require.Equal(t, tally{analysed: 20, skipped: 80}, v.finish())
		},
		"the stream starts at its first key frame": func(t *testing.T) {
			joined := clip.live(50)
			joined.next = 10
			v := newViewer(t, Live{Connect: connections(joined)})
			v.watch(time.Minute, 0)
			require.Equal(t, tally{analysed: 25}, v.finish())
		},
		"after each hiccup stale packets are decoded, so that the first fresh one is given": func(t *testing.T) {
			v := newViewer(t, Live{Connect: connections(long.live(200))})
			time.Sleep(stall)
			v.watch(time.Second, 0)
			time.Sleep(stall)
			v.watch(time.Minute, 0)
			require.Equal(t, tally{analysed: 125, dropped: 75}, v.finish())
			require.Equal(t, slices.Concat(span(37, 75), span(113, 200)), v.indices)
			require.Equal(t, 200, v.decodes)
		},
		"stale packets are dropped undecoded where a key frame is near": func(t *testing.T) {
			v := newViewer(t, Live{Connect: connections(clip.live(100))})
			time.Sleep(stall)
			v.watch(time.Minute, 0)
			require.Equal(t, tally{analysed: 50, dropped: 50}, v.finish())
			require.Equal(t, span(50, 100), v.indices)
			require.Equal(t, 50, v.decodes)
		},
		"or where no spare decode is left": func(t *testing.T) {
			v := newViewer(t, Live{Connect: connections(long.live(300))})
			v.Shedder.adjust(10 - sparePerCore)
			time.Sleep(stall)
			v.watch(time.Minute, 0)
			v.finish()
			require.Equal(t, span(250, 300), v.indices)
			require.Equal(t, 60, v.decodes)
		},
		"a full queue drops packets, and those that build on them": func(t *testing.T) {
			burst := clip.live(300)
			burst.pause = time.Millisecond
			v := newViewer(t, Live{Connect: connections(burst)})
			time.Sleep(260*time.Millisecond + time.Microsecond)
			require.EqualValues(t, 5, v.Counts.Dropped.Load(), "the decoder has one place of the queue")
			v.watch(time.Minute, 0)
			require.Equal(t, tally{analysed: 280, dropped: 20}, v.finish())
			require.Equal(t, slices.Concat(span(0, 255), span(275, 300)), v.indices)
		},
		"the queue is bounded in bytes, and what it holds at the end is skipped": func(t *testing.T) {
			large := clip.live(6)
			large.padding = queueBytes / 4
			v := newViewer(t, Live{Connect: connections(large)})
			time.Sleep(time.Second)
			require.Equal(t, tally{skipped: 4, dropped: 2}, v.finish())
		},
		"a frame keeps its turn until its picture is dropped": func(t *testing.T) {
			v := newViewer(t, Live{Connect: connections(clip.live(2))})
			first, _ := v.Next(t.Context())
			v.Counts.Analysed.Add(1)
			v.watch(time.Minute, 0)
			first.DropPicture()
			require.Equal(t, tally{analysed: 1, dropped: 1}, v.finish())
		},
		"a packet that grows stale in the wait for its turn is dropped": func(t *testing.T) {
			v := newViewer(t, Live{Connect: connections(clip.live(1))})
			require.True(t, v.turns.TryAcquire(1))
			time.AfterFunc(stall, func() { v.turns.Release(1) })
			v.watch(time.Minute, 0)
			require.Equal(t, tally{dropped: 1}, v.finish())
		},
		"frames go on rising across a reconnection": func(t *testing.T) {
			broken := clip.live(30)
			broken.failure = io.EOF
			v := newViewer(t, Live{Connect: connections(broken, clip.live(30))})
			v.watch(time.Minute, 0)
			require.Equal(t, tally{analysed: 60}, v.finish())
			require.Contains(t, v.log.String(), "the camera ended the stream")
		},
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
	}
}

func TestEveryFrameIsCountedOnAnySchedule(t *testing.T) {
	clips := []footage{newFootage(t, "0"), newFootage(t, "2")}
	var all tally
	for seed := range uint64(60) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			upTo := func(limit time.Duration) time.Duration { return time.Duration(random.Int64N(int64(limit))) }
			var scripts []*script
			for range 3 {
				s := clips[seed%2].live(keyEvery + random.IntN(300))
				s.next = random.IntN(keyEvery)
				s.pause = upTo(interval)
				s.failure = io.EOF
				scripts = append(scripts, s)
			}
			scripts[2].failure = nil
			v := newViewer(t, Live{Connect: connections(scripts...), FPS: float64(random.IntN(2) * 10)})
			for range 5 {
				time.Sleep(upTo(time.Second))
				v.watch(upTo(3*time.Second), upTo(3*interval))
			}
			counted := v.finish()
			all.analysed += counted.analysed
			all.skipped += counted.skipped
			all.dropped += counted.dropped
		})
	}
	require.Positive(t, min(all.analysed, all.skipped, all.dropped))
}

func TestReconnectionSlowsDownWithJitterAndStartsOver(t *testing.T) {
	clip := newFootage(t, "0")
	synctest.Test(t, func(t *testing.T) {
		const upAt = 12
		broken := clip.live(keyEvery)
		broken.failure = io.EOF
		var pauses []time.Duration
		last := time.Now()
		v := newViewer(t, Live{Connect: func(ctx context.Context) (Connection, error) {
			pauses = append(pauses, time.Since(last))
			last = time.Now()
			switch len(pauses) {
			case upAt:
				last = last.Add(keyEvery * interval)
				return connections(broken)(ctx)
			case upAt + 1:
				return connections(clip.live(0))(ctx)
			}
			return nil, errors.New("no route")
		}})
		v.watch(time.Hour, 0)
		require.Equal(t, tally{analysed: keyEvery}, v.finish())

		require.Len(t, pauses, upAt+1)
		for i := 1; i < upAt; i++ {
			require.InEpsilon(t, min(firstRetry<<(i-1), slowestRetry), pauses[i], 0.26)
		}
		require.NotEqual(t, pauses[upAt-2], pauses[upAt-1])
		require.InEpsilon(t, firstRetry, pauses[upAt], 0.26)
		require.Equal(t, 1, strings.Count(v.log.String(), "no route"))
	})
}
