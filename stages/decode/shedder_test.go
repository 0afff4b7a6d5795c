package decode

import (
	"context"
	"log/slog"
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"

	"mien/codecs"
)

// The machine of these tests has two cores, and carries 8 cameras. Work has the proportions of 720p with one face.
const (
	cores, carried = 2, 8
	decodeCost     = 4600 * time.Microsecond
	keyCost        = 3 * decodeCost
	frameCost      = 3500 * time.Microsecond
	searchCost     = 15 * time.Millisecond
	searchEvery    = 0.45
	warmUp, length = 10 * time.Second, 40 * time.Second
)

// site is cameras that share that machine.
type site struct {
	cores, turns *semaphore.Weighted
	shedder      *Shedder
}

func (s site) work(cost time.Duration) {
	_ = s.cores.Acquire(context.Background(), 1)
	time.Sleep(cost)
	s.cores.Release(1)
}

// watch returns the share of a camera's frames that were analysed, and its longest gap in seconds.
func (s site) watch(ctx context.Context, clip footage) (share, blind float64) {
	var camera *Camera
	camera = OpenCamera(Live{
		Connect: connections(clip.live(math.MaxInt)),
		Turns:   s.turns,
		Shedder: s.shedder,
		Counts:  new(Counts),
		Log:     slog.New(slog.DiscardHandler),
		Timed: func(time.Duration) {
			if (camera.last.number-1)%int64(len(clip.packets)) == 0 {
				s.work(keyCost)
			} else {
				s.work(decodeCost)
			}
		},
	})
	defer camera.Close()
	frames := make(chan *codecs.Frame, 3)
	go func() {
		defer close(frames)
		for frame, _ := camera.Next(ctx); frame != nil; frame, _ = camera.Next(ctx) {
			frames <- frame
		}
	}()
	var last, searched float64
	for frame := range frames {
		pts := float64(frame.Index) * interval.Seconds()
		if pts-searched >= searchEvery {
			searched = pts
			s.work(searchCost)
		}
		s.work(frameCost)
		frame.DropPicture()
		if pts >= warmUp.Seconds() && pts < (warmUp+length).Seconds() {
			share += interval.Seconds() / length.Seconds()
			blind = max(blind, pts-last)
		}
		last = pts
	}
	return share, blind
}

func TestSheddingKeepsThroughputAndIsFair(t *testing.T) {
	short, long := newFootage(t, "0"), newGroup(t, 10*keyEvery, "0")
	for name, test := range map[string]struct {
		short, long int
		inStep      bool
		// throughput is the least share of the peak, and blind the longest gap.
		throughput, blind float64
	}{
		"at the peak":                     {short: 4, long: 4, throughput: 0.99, blind: 0.1},
		"a little over":                   {short: 5, long: 5, throughput: 0.8, blind: 1.5},
		"twice, with a few rare keys":     {short: 14, long: 2, throughput: 0.8, blind: 2.5},
		"four times, keys in step":        {short: 32, inStep: true, throughput: 0.8, blind: 8},
		"four times, half with rare keys": {short: 16, long: 16, throughput: 0.85, blind: 12},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 2*warmUp+length+time.Second)
				defer cancel()
				s := site{semaphore.NewWeighted(cores), semaphore.NewWeighted(3 * cores), NewShedder(cores)}
				clips := slices.Concat(slices.Repeat([]footage{short}, test.short), slices.Repeat([]footage{long}, test.long))
				shares, gaps := make([]float64, len(clips)), make([]float64, len(clips))
				var cameras sync.WaitGroup
				for i, clip := range clips {
					cameras.Go(func() {
						if _, phase := math.Modf(float64(i) * math.Phi); !test.inStep {
							time.Sleep(time.Duration(phase * float64(len(clip.packets)) * float64(interval)))
						}
						shares[i], gaps[i] = s.watch(ctx, clip)
					})
				}
				cameras.Wait()
				throughput := 0.0
				for _, share := range shares {
					throughput += share / carried
				}
				t.Logf("%.2f of the peak; shares %.2f to %.2f; blind for %.1f s", throughput, slices.Min(shares), slices.Max(shares), slices.Max(gaps))
				require.GreaterOrEqual(t, throughput, test.throughput)
				require.LessOrEqual(t, slices.Max(gaps), test.blind)
				require.Greater(t, slices.Min(shares), 0.65*slices.Max(shares))
			})
		})
	}
}
