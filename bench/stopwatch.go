package bench

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"mien/bench/camera"
	"mien/codecs"
	"mien/topology/link"
)

// trial is what was found about the frames that were due in one span of time.
type trial struct {
	counter
	seconds, wanted float64
	// delay is from when a frame was due until its rows were in the journal, in milliseconds.
	delay struct{ median, p99, longest float64 }
	// usage is that of all processes. bytes is what the tables take for each frame.
	usage usage
	bytes float64

	// delays has each frame's until the trial is closed, so that a long soak does not itself grow.
	delays []float64
	closed bool
}

// dropped returns the percentage of the wanted frames that were not analysed.
func (t *trial) dropped() float64 { return 100 * max(1-t.frames/t.wanted, 0) }

func (t *trial) cores() float64 { return t.usage.CPU / t.seconds }

// stopwatch is the sink that times each frame, in laps that follow each other.
type stopwatch struct {
	cameras        []*camera.Camera
	warmUp, length time.Duration
	// from is when the first lap starts. It is set, and begun closed, at the first frame.
	from  time.Time
	begun chan struct{}
	// all counts the frames, measured or not.
	all float64

	// mutex guards the counts and delays of the laps.
	mutex sync.Mutex
	laps  []*trial
}

func newStopwatch(laps int, length time.Duration) *stopwatch {
	w := &stopwatch{warmUp: 2 * time.Second, length: length, begun: make(chan struct{})}
	for range laps {
		w.laps = append(w.laps, &trial{seconds: length.Seconds()})
	}
	return w
}

// watch adds a camera, of which so many frames are wanted each second. Its stream's name is its number.
func (w *stopwatch) watch(c *camera.Camera, fps float64) {
	w.cameras = append(w.cameras, c)
	for _, t := range w.laps {
		t.wanted += fps * t.seconds
	}
}

func (w *stopwatch) Write(frames []*codecs.Frame) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for i, f := range frames {
		if !f.Analysed() {
			continue
		}
		if w.all == 0 {
			w.from = time.Now().Add(w.warmUp)
			close(w.begun)
		}
		w.all++
		number, err := strconv.Atoi(f.Name)
		if err != nil {
			return err
		}
		due := w.cameras[number].Due(f)
		lap := int(due.Sub(w.from) / w.length)
		if due.Before(w.from) || lap >= len(w.laps) || w.laps[lap].closed || f.Failure != "" {
			continue
		}
		t := w.laps[lap]
		t.delays = append(t.delays, 1000*time.Since(due).Seconds())
		_ = t.Write(frames[i : i+1])
	}
	return nil
}

// measure waits until the frames that count have had their time to come, and tells of each lap when it is closed.
func (w *stopwatch) measure(ctx context.Context, soFar func() (usage, error), tell func(*trial)) error {
	const patience, grace = 30 * time.Second, 2 * time.Second
	select {
	case <-w.begun:
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(patience):
		return fmt.Errorf("no frame reached the sinks in %s; in a cluster, every stage needs a mien bench worker, "+
			"and those that decode must reach --rtsp", patience)
	}
	link.Sleep(ctx, time.Until(w.from))
	before, err := soFar()
	if err != nil {
		return err
	}
	var closing sync.WaitGroup
	defer closing.Wait()
	for i, t := range w.laps {
		if !link.Sleep(ctx, time.Until(w.from.Add(time.Duration(i+1)*w.length))) {
			return ctx.Err()
		}
		after, err := soFar()
		if err != nil {
			return err
		}
		t.usage = after.plus(-1, before)
		before = after
		closing.Go(func() {
			link.Sleep(ctx, grace)
			w.close(t)
			tell(t)
		})
	}
	return nil
}

// close sums a lap up. A frame that comes later counts as dropped.
func (w *stopwatch) close(t *trial) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	t.delay.median = quantile(t.delays, 0.5)
	t.delay.p99 = quantile(t.delays, 0.99)
	t.delay.longest = quantile(t.delays, 1)
	t.delays = nil
	t.closed = true
}
