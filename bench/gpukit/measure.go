package main

import (
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"mien/models/inference"
)

// result is all that was measured of a network.
type result struct {
	*network
	// core is the seconds that one core takes for one sample.
	core          float64
	webgpu, torch timings
	crowds        map[int]crowd
}

// timings is how a runtime did with one caller.
type timings struct {
	// seconds has the median time of a run, for each size of batch.
	seconds    map[int]float64
	difference float64
}

// crowd is how the GPU did with many callers, each with one sample at a time.
type crowd struct {
	// rate is samples a second, and seconds the median time of a caller's run.
	rate, seconds float64
	batches       inference.Batches
}

func (s settings) measure(n *network) (result, error) {
	r := result{network: n, webgpu: timings{seconds: map[int]float64{}}, crowds: map[int]crowd{}}
	cpu, err := n.open(inference.CPU)
	if err != nil {
		return r, err
	}
	defer cpu.Close()
	if r.core, err = s.alone(cpu, n.batch(0, 1)); err != nil {
		return r, err
	}
	gpu, err := n.open(inference.WebGPU)
	if err != nil {
		return r, err
	}
	defer gpu.Close()
	for _, size := range s.batches {
		if !n.fits(size) {
			continue
		}
		b := n.batch(0, size)
		if r.webgpu.seconds[size], err = s.alone(gpu, b); err != nil {
			return r, err
		}
		r.webgpu.difference = max(r.webgpu.difference, b.difference())
	}
	for _, callers := range s.callers {
		if !n.fits(callers / 2) { // Two batches may be under way.
			continue
		}
		var batches []batch
		for i := range callers {
			batches = append(batches, n.batch(i, 1))
		}
		if r.crowds[callers], err = s.together(gpu, n.outputNames[0], batches); err != nil {
			return r, err
		}
		for _, b := range batches {
			r.webgpu.difference = max(r.webgpu.difference, b.difference())
		}
	}
	return r, nil
}

// alone returns the median seconds of a run, after a few in which a GPU compiles its shaders.
func (s settings) alone(session *inference.Session, b batch) (float64, error) {
	if _, err := runUntil(session, b, time.Now()); err != nil {
		return 0, err
	}
	seconds, err := runUntil(session, b, time.Now().Add(s.each))
	return median(seconds), err
}

// together times one caller for each batch, after a round in which the GPU meets the sizes that it will see.
func (s settings) together(session *inference.Session, name string, batches []batch) (c crowd, err error) {
	for range 2 {
		seconds := make([][]float64, len(batches))
		before := inference.Gathered()[name]
		start := time.Now()
		var callers errgroup.Group
		for i, b := range batches {
			callers.Go(func() (err error) {
				seconds[i], err = runUntil(session, b, start.Add(s.each))
				return err
			})
		}
		if err := callers.Wait(); err != nil {
			return c, err
		}
		elapsed := time.Since(start).Seconds()
		all := slices.Concat(seconds...)
		c = crowd{float64(len(all)) / elapsed, median(all), inference.Gathered()[name].Plus(-1, before)}
	}
	return c, nil
}

// runUntil returns the seconds of each run, from the host's memory and back. It makes three runs at least.
func runUntil(session *inference.Session, b batch, end time.Time) (seconds []float64, err error) {
	for err == nil && (len(seconds) < 3 || time.Now().Before(end)) {
		start := time.Now()
		err = session.Run(b.inputs, b.outputs)
		seconds = append(seconds, time.Since(start).Seconds())
	}
	return seconds, err
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
