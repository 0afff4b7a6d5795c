package decode

import (
	"context"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/codecs/video"
)

// spoilt returns a camera that sends so many good packets on its first connection, and only spoilt ones after them.
func spoilt(clip footage, good int, spoil func(data []byte, key bool) ([]byte, bool)) Connect {
	return func(ctx context.Context) (Connection, error) {
		s := clip.live(math.MaxInt)
		s.spoil = func(_ int, data []byte, key bool) ([]byte, bool) {
			if good--; good >= 0 {
				return data, key
			}
			return spoil(data, key)
		}
		return connections(s)(ctx)
	}
}

// noise returns a spoiler that keeps only the start code and the unit's type.
func noise(keys bool) func([]byte, bool) ([]byte, bool) {
	random := rand.NewChaCha8([32]byte{})
	return func(data []byte, key bool) ([]byte, bool) {
		_, _ = random.Read(data[5:])
		return data, key && keys
	}
}

func TestGarbageIsNeverUp(t *testing.T) {
	clip := newFootage(t, "0")
	for cause, keys := range map[error]bool{errGarbage: true, errNoKey: false} {
		synctest.Test(t, func(t *testing.T) {
			v := newViewer(t, Live{Connect: spoilt(clip, 0, noise(keys))})
			v.watch(time.Second, 0)
			require.Equal(t, Connecting, v.Counts.Health().State)
			v.watch(20*time.Second, 0)
			down := v.Counts.Health()
			require.Equal(t, Health{State: Down, Since: down.Since, Cause: cause.Error()}, down)
			v.watch(time.Minute, 0)
			require.Equal(t, down, v.Counts.Health())
			v.finish()
			require.False(t, v.Counts.WasUp.Load())
			require.Equal(t, 1, strings.Count(v.log.String(), "camera is down"))
		})
	}
}

func TestCameraThatTurnsToGarbageGoesDown(t *testing.T) {
	clip := newFootage(t, "0")
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		v := newViewer(t, Live{Connect: spoilt(clip, 2*keyEvery, noise(true))})
		v.watch(2*time.Second, 0)
		require.Equal(t, Health{State: Up, Since: start.Add(interval)}, v.Counts.Health())
		v.watch(30*time.Second, 0)
		require.Equal(t, errGarbage.Error(), v.Counts.Health().Cause)
		require.WithinDuration(t, start.Add(2*trialLength), v.Counts.Health().Since, time.Second)
		v.finish()
	})
}

func TestCameraIsUpWhileNobodyTakesItsFrames(t *testing.T) {
	clip := newFootage(t, "2")
	for late := range 3 { // The first packet after the stall may or may not be a key frame.
		synctest.Test(t, func(t *testing.T) {
			v := newViewer(t, Live{Connect: connections(clip.live(math.MaxInt))})
			time.Sleep(2*keyPatience + time.Duration(late)*interval + interval/2)
			require.Equal(t, Up, v.Counts.Health().State)
			v.watch(10*time.Second, 0)
			require.NotContains(t, v.log.String(), "camera is down")
			require.Positive(t, v.finish().analysed)
		})
	}
}

func TestRefusedPasswordLocksNoAccount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var attempts []time.Time
		v := newViewer(t, Live{Connect: func(context.Context) (Connection, error) {
			attempts = append(attempts, time.Now())
			return nil, video.ErrPassword
		}})
		v.watch(24*time.Hour, 0)
		v.finish()
		require.True(t, v.Counts.Refused.Load())
		require.Greater(t, len(attempts), 90, "it never gives up")
		for i, fifth := range attempts[4:] {
			require.Greater(t, fifth.Sub(attempts[i]), 30*time.Minute)
		}
	})
}

func TestOnlyWhatWasNeverLiveIsGivenUpAsARecording(t *testing.T) {
	clip := newFootage(t, "0")
	synctest.Test(t, func(t *testing.T) {
		v := newViewer(t, Live{Connect: func(context.Context) (Connection, error) { return nil, video.ErrRecording }})
		_, outcome := v.Next(t.Context())
		require.Equal(t, &codecs.Outcome{Status: codecs.Failed, Cause: video.ErrRecording.Error()}, outcome)
		v.finish()

		first, attempts := clip.live(keyEvery), 0
		first.failure = io.EOF
		live := connections(first, clip.live(keyEvery))
		v = newViewer(t, Live{Connect: func(ctx context.Context) (Connection, error) {
			if attempts++; attempts == 2 {
				return nil, video.ErrRecording
			}
			return live(ctx)
		}})
		v.watch(time.Minute, 0)
		require.Equal(t, tally{analysed: 2 * keyEvery}, v.finish())
	})
}

func TestThreadsFollowTheShareOfACore(t *testing.T) {
	// needs decodes one packet in every few, of a camera that starts with a burst.
	needs := func(cost time.Duration, burst, every int64) (threads int) {
		var s strain
		for number := int64(1); number < 1000; number += every {
			arrival := time.Unix(0, 0).Add(time.Duration(max(number-burst, 0)) * interval)
			threads = max(threads, s.add(item{number: number, arrival: arrival}, cost))
		}
		return threads
	}
	require.Equal(t, 1, needs(interval/2, 0, 1))
	require.Equal(t, 1, needs(interval/2, 250, 1))
	require.Equal(t, 2, needs(interval*9/10, 0, 1))
	require.Equal(t, 5, needs(interval*9/4, 0, 3))
	require.Equal(t, mostThreads, needs(100*interval, 0, 1))
}

// threaded is a script that notes its decoders' threads.
type threaded struct {
	*script
	most *int
}

func (s threaded) NewDecoder(threads int) (*video.Decoder, error) {
	*s.most = max(*s.most, threads)
	return s.script.NewDecoder(threads)
}

func TestCameraThatIsTooMuchForOneCoreGetsMore(t *testing.T) {
	clip := newFootage(t, "2")
	synctest.Test(t, func(t *testing.T) {
		threads := 0
		v := newViewer(t, Live{Cores: 3, Connect: func(ctx context.Context) (Connection, error) {
			s := clip.live(math.MaxInt)
			s.ctx = ctx
			return threaded{s, &threads}, nil
		}})
		v.watch(3*time.Second, 0)
		for range 3 { // Decoding takes no time on this clock, so the test says what it cost.
			v.strain.spent = time.Minute
			v.watch(time.Second, 0)
		}
		before := len(v.indices)
		v.watch(4*time.Second, 0)
		require.InDelta(t, 100, len(v.indices)-before, 1)
		v.finish()
		require.Equal(t, 3, threads)
		require.Equal(t, 1, strings.Count(v.log.String(), "connecting again"))
		require.NotContains(t, v.log.String(), "camera is down")
	})
}
