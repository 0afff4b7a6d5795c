package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"mien/bench/camera"
	"mien/codecs"
	"mien/sinks"
	"mien/stages/infer"
	"mien/topology/link"
	"mien/topology/spec"
)

// Load says how to load a pipeline with simulated cameras.
type Load struct {
	Bench
	// Duration is how long each run is measured, after a warm-up.
	Duration time.Duration
	// RTSP is the HOST:PORT at which the cameras are served. Without it, they are within the process.
	RTSP string
}

// trial is what one run found, about the frames that were due while it was measured.
type trial struct {
	counter
	seconds, wanted float64
	// delays are from when each frame was due until its rows were in the journal, in milliseconds.
	delays []float64
	// usage is that of all processes. bytes is what the tables take for each frame.
	usage usage
	bytes float64
}

// dropped returns the percentage of the wanted frames that were not analysed.
func (t *trial) dropped() float64 { return 100 * max(1-t.frames/t.wanted, 0) }

// Cameras measures so many.
func (l Load) Cameras(ctx context.Context, report *Report, cameras int) error {
	c := report.newCase("cameras: %d, %s", cameras, l.describe())
	return l.withTrials(ctx, func(try func(cameras int) (*trial, error)) error {
		for range l.Runs {
			t, err := try(cameras)
			if err != nil {
				return err
			}
			l.record(c, t)
		}
		return nil
	})
}

func (l Load) describe() string {
	if l.RTSP == "" {
		return l.Scene.String() + ", in process"
	}
	return l.Scene.String() + ", over RTSP"
}

func (l Load) record(c *Case, t *trial) {
	c.add("analysed", "frames/s", t.frames/t.seconds)
	c.add("faces", "a frame", t.faces/t.frames)
	c.add("dropped", "%", t.dropped())
	c.add("median delay", "ms", quantile(t.delays, 0.5))
	c.add("99th percentile delay", "ms", quantile(t.delays, 0.99))
	c.add("longest delay", "ms", quantile(t.delays, 1))
	c.add("CPU", "cores", t.usage.CPU/t.seconds)
	c.add("memory", "MB", t.usage.Memory/1e6)
	c.add("tables", "GB a day", t.bytes*t.frames/t.seconds*86400/1e9)
	inferred := t.usage.Stages[infer.Declaration.Name]
	full := spec.SettingsOf[infer.Settings](&l.Spec.Stages).Sizing().Faces
	c.add("infer's batches", "% full", min(100*inferred.Faces/inferred.Batches/float64(full), 100))
	c.addShares(t.usage)
}

// withTrials lends measure a function that makes one run.
func (l Load) withTrials(ctx context.Context, measure func(try func(cameras int) (*trial, error)) error) error {
	return l.film(ctx, func(path string) error {
		footage, err := camera.Load(ctx, path, l.Scene.FPS)
		if err != nil {
			return err
		}
		defer footage.Close()
		workers, dismiss, err := l.lead(ctx)
		if err != nil {
			return err
		}
		defer dismiss()
		return measure(func(cameras int) (*trial, error) {
			t, err := l.try(ctx, footage, workers, cameras)
			if err = cmp.Or(ctx.Err(), err); err == nil {
				l.Log.Info("measured", "cameras", cameras, "dropped", fmt.Sprintf("%.1f%%", t.dropped()), "p99", fmt.Sprintf("%.0fms", quantile(t.delays, 0.99)))
			}
			return t, err
		})
	})
}

// sources returns so many cameras, each at an address that ends in its number.
func (b Bench) sources(url string, cameras int) (sources []spec.Source) {
	for i := range cameras {
		sources = append(sources, b.source(strconv.Itoa(i), url+strconv.Itoa(i)))
	}
	return sources
}

func (l Load) try(ctx context.Context, footage *camera.Footage, workers *workerList, cameras int) (*trial, error) {
	w := &stopwatch{trial: trial{seconds: l.Duration.Seconds()}, begun: make(chan struct{})}
	for i := range cameras {
		w.cameras = append(w.cameras, footage.New(i))
	}
	url := "rtsp://simulated/"
	if l.RTSP != "" {
		server, err := camera.Serve(l.RTSP, w.cameras)
		if err != nil {
			return nil, err
		}
		defer server.Close()
		url = server.URL()
	}
	p, err := l.newPipeline(l.sources(url, cameras))
	if err != nil {
		return nil, err
	}
	defer p.remove()
	for i, c := range w.cameras {
		if l.RTSP == "" {
			p.options.Simulated[strconv.Itoa(i)] = c.Connect
		}
	}
	p.options.Sinks = []sinks.Sink{sinks.Func(w.Write)}
	w.length = l.Duration
	w.warmUp = 2 * time.Second
	if l.Spec.NATS != "" {
		w.warmUp = 6 * time.Second // for the workers to share the cameras out
	}
	w.wanted = float64(cameras) * w.seconds * min(cmp.Or(p.spec.Sources[0].FPS, float64(l.Scene.FPS)), float64(l.Scene.FPS))

	running, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		defer stop()
		ended <- p.run(running)
	}()
	workers.assign(url, cameras)
	err = w.measure(running, func() (usage, error) { return workers.usage(p.options.Metrics) })
	stop()
	if err := errors.Join(workers.rest(ctx), cmp.Or(<-ended, err)); err != nil {
		return nil, err
	}
	size, err := p.stored()
	w.bytes = size / w.all
	return &w.trial, err
}

// stopwatch is the sink that times each frame.
type stopwatch struct {
	trial
	cameras        []*camera.Camera
	warmUp, length time.Duration
	// from is when measuring starts. It is set, and begun closed, at the first frame.
	from  time.Time
	begun chan struct{}
	// all counts the frames, measured or not.
	all float64
}

func (w *stopwatch) Write(frames []*codecs.Frame) error {
	for i, f := range frames {
		if !f.Analysed() {
			continue
		}
		if w.all++; w.all == 1 {
			w.from = time.Now().Add(w.warmUp)
			close(w.begun)
		}
		number, err := strconv.Atoi(f.Name)
		if err != nil {
			return err
		}
		if due := w.cameras[number].Due(f); !due.Before(w.from) && due.Before(w.from.Add(w.length)) && f.Failure == "" {
			w.delays = append(w.delays, 1000*time.Since(due).Seconds())
			_ = w.counter.Write(frames[i : i+1])
		}
	}
	return nil
}

// measure waits until the frames that count have had their time to come.
func (w *stopwatch) measure(ctx context.Context, soFar func() (usage, error)) error {
	const patience, grace = 30 * time.Second, 2 * time.Second
	select {
	case <-w.begun:
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(patience):
		return fmt.Errorf("no frame reached the sinks in %s; in a cluster, every stage needs a mien bench worker, and those that decode must reach --rtsp", patience)
	}
	link.Sleep(ctx, time.Until(w.from))
	before, beforeErr := soFar()
	link.Sleep(ctx, time.Until(w.from.Add(w.length)))
	after, err := soFar()
	w.usage = after.plus(-1, before)
	link.Sleep(ctx, grace)
	return cmp.Or(beforeErr, err)
}
