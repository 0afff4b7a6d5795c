package camera

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
)

const interval = 100 * time.Millisecond

func still() *Camera {
	return (&Footage{frames: []frame{{data: make([]byte, 50), key: true}}, interval: interval}).New(1)
}

func TestDueHoldsWhenAConnectionLosesItsLastFrames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lag = 130 * time.Millisecond
		c, index := still(), int64(0)
		for range 3 {
			s := c.show(t.Context())
			for shown := range 10 {
				_, _, err := s.next()
				require.NoError(t, err)
				arrival := time.Now().Add(lag + time.Duration(shown%3)*time.Millisecond)
				if shown < 7 {
					require.WithinDuration(t, time.Now(), c.Due(&codecs.Frame{Index: index, Time: arrival.UnixMicro()}), time.Millisecond)
				}
				if shown < 9 {
					index++
				}
			}
		}
	})
}

func TestFaultsPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := still()
		for _, fault := range Faults {
			time.Sleep(time.Second)
			s := c.show(t.Context())
			sound, _, err := s.next()
			require.NoError(t, err, "the last fault is over")
			require.Zero(t, slices.Max(sound.data))
			c.Break(fault)
			start := time.Now()
			f, _, err := s.next()
			require.Equal(t, fault != Damage, err != nil)
			require.Equal(t, fault == Stall, time.Since(start) > 5*time.Second)
			require.Equal(t, fault == Damage, slices.Max(f.data) > 0)
			if fault == Damage {
				time.Sleep(time.Second)
				f, _, _ = s.next()
				require.Zero(t, slices.Max(f.data))
			}
		}
	})
}
