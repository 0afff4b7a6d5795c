package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"mien/bench/camera"
	"mien/bench/scene"
	"mien/sinks"
	"mien/topology/link"
	"mien/topology/spec"
)

// rig runs a pipeline under simulated cameras, any number of times.
type rig struct {
	Load
	workers *workerList
	// footage has each scene that has been shown.
	footage map[scene.Scene]*camera.Footage
}

// withRig lends measure one.
func (l Load) withRig(ctx context.Context, measure func(*rig) error) error {
	workers, dismiss, err := l.lead(ctx)
	if err != nil {
		return err
	}
	defer dismiss()
	r := &rig{Load: l, workers: workers, footage: map[scene.Scene]*camera.Footage{}}
	err = measure(r)
	for _, footage := range r.footage {
		footage.Close()
	}
	return err
}

// camera returns the one with this number. It encodes a scene that is new.
func (r *rig) camera(ctx context.Context, number int, s scene.Scene) (*camera.Camera, error) {
	if r.footage[s] == nil {
		err := r.film(ctx, s, func(path string) error {
			footage, err := camera.Load(ctx, path, s.FPS)
			if err == nil {
				r.footage[s] = footage
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return r.footage[s].New(number), nil
}

// sources returns those of some cameras, each at an address that ends in its number.
func sources(url string, cameras []simulated) (all []spec.Source) {
	for i, c := range cameras {
		all = append(all, moved(c.source, strconv.Itoa(i), url+strconv.Itoa(i)))
	}
	return all
}

// try makes one run.
func (r *rig) try(ctx context.Context, cameras []simulated) (*trial, error) {
	laps, err := r.run(ctx, cameras, 1, r.Duration)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return laps[0], nil
}

// run starts the pipeline once, and measures so many laps of this length.
func (r *rig) run(ctx context.Context, cameras []simulated, laps int, length time.Duration) ([]*trial, error) {
	w := newStopwatch(laps, length)
	if r.Spec.NATS != "" {
		w.warmUp = 6 * time.Second // for the workers to share the cameras out
	}
	for i, s := range cameras {
		c, err := r.camera(ctx, i, s.scene)
		if err != nil {
			return nil, err
		}
		w.watch(c, s.analysed())
	}
	url := "rtsp://simulated/"
	if r.RTSP != "" {
		server, err := camera.Serve(r.RTSP, w.cameras)
		if err != nil {
			return nil, err
		}
		defer server.Close()
		url = server.URL()
	}
	p, err := r.newPipeline(sources(url, cameras))
	if err != nil {
		return nil, err
	}
	defer p.remove()
	if r.RTSP == "" {
		for i, c := range w.cameras {
			p.options.Simulated[strconv.Itoa(i)] = c.Connect
		}
	}
	p.options.Sinks = []sinks.Sink{sinks.Func(w.Write)}

	running, stop := context.WithCancel(ctx)
	var helpers sync.WaitGroup
	var runErr error
	helpers.Go(func() {
		defer stop()
		runErr = p.run(running)
	})
	helpers.Go(func() { r.inflict(running, w) })
	r.workers.assign(url, len(cameras))
	err = w.measure(running, func() (usage, error) { return r.workers.usage(p.options.Metrics) }, func(t *trial) {
		r.Log.Info("measured", "cameras", len(cameras), "dropped", fmt.Sprintf("%.1f%%", t.dropped()),
			"p99", fmt.Sprintf("%.0fms", t.delay.p99), "memory", fmt.Sprintf("%.0fMB", t.usage.Memory/1e6))
	})
	stop()
	workersErr := r.workers.rest(ctx)
	helpers.Wait()
	if err := errors.Join(workersErr, cmp.Or(runErr, err)); err != nil {
		return nil, err
	}
	size, err := p.stored()
	for _, t := range w.laps {
		t.bytes = size / w.all
	}
	return w.laps, err
}

// inflict gives the cameras faults in turn, from the first frame until ctx ends. Each camera meets each kind.
func (r *rig) inflict(ctx context.Context, w *stopwatch) {
	select {
	case <-w.begun:
	case <-ctx.Done():
	}
	for turn := 0; r.Faults > 0 && link.Sleep(ctx, r.Faults); turn++ {
		number, round := turn%len(w.cameras), turn/len(w.cameras)
		fault := camera.Faults[(number+round)%len(camera.Faults)]
		r.Log.Info("simulating a fault", "camera", number, "fault", fault)
		w.cameras[number].Break(fault)
	}
}
