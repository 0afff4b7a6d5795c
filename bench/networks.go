package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/models/descriptor"
	"mien/models/expression"
	"mien/models/face"
	"mien/models/imaging"
	"mien/models/inference"
)

// Networks says how to time the models and descriptors, each from one core.
type Networks struct {
	Models  []string
	Device  inference.Device
	Batches []int
	Runs    int
}

// Measure times the face networks with their crops, the expression models, and the descriptors.
func (n Networks) Measure(ctx context.Context, report *Report) error {
	if err := n.faces(ctx, report); err != nil {
		return err
	}
	for _, name := range n.Models {
		if err := n.model(ctx, report.newCase("%s", name), name); err != nil {
			return err
		}
	}
	const size = 48
	c, aligned := report.newCase("descriptors of a face of %d pixels, on the CPU", size), imaging.Static(size, size)
	for _, kind := range descriptor.Kinds() {
		d, err := descriptor.New(kind, size)
		if err != nil {
			return err
		}
		out := make([]float32, d.Shape.Len())
		if err := n.time(ctx, func() error { return d.Compute(aligned, out) }, func(each float64) { c.add(kind, "µs", 1e6*each) }); err != nil {
			return err
		}
	}
	return nil
}

// time tells of the seconds that a call takes in each run, after one call that does not count.
func (n Networks) time(ctx context.Context, call func() error, tell func(seconds float64)) error {
	const least = 100 * time.Millisecond
	err := call()
	for range n.Runs {
		start, calls := time.Now(), 0.0
		for ; err == nil && time.Since(start) < least; calls++ {
			if err = ctx.Err(); err == nil {
				err = call()
			}
		}
		tell(time.Since(start).Seconds() / calls)
	}
	return err
}

func (n Networks) timeBatch(ctx context.Context, c *Case, size int, call func() error) error {
	return n.time(ctx, call, func(each float64) {
		c.add(fmt.Sprintf("batch of %d", size), "ms", 1000*each)
		c.add(fmt.Sprintf("rate at %d", size), "a second", float64(size)/each)
	})
}

func (n Networks) model(ctx context.Context, c *Case, name string) error {
	model, err := expression.Load(name, n.Device)
	if err != nil {
		return err
	}
	defer model.Close()
	inputs, err := model.Describe(imaging.Static(model.Size, model.Size))
	for _, size := range n.Batches {
		if batch := slices.Repeat([][]float32{inputs}, size); err == nil {
			err = n.timeBatch(ctx, c, size, func() error {
				_, err := model.Classify(batch)
				return err
			})
		}
	}
	return err
}

// faces times the spotter, the detector and the follower. Their batches are of callers that wait for a GPU; the CPU has none.
func (n Networks) faces(ctx context.Context, report *Report) error {
	spotter, err := face.OpenSpotter(n.Device)
	if err != nil {
		return err
	}
	defer spotter.Close()
	detector, err := face.OpenDetector(n.Device)
	if err != nil {
		return err
	}
	defer detector.Close()
	follower, err := face.OpenFollower(n.Device)
	if err != nil {
		return err
	}
	defer follower.Close()
	chroma := imaging.Static(224, 128)
	picture := &codecs.Picture{Y: imaging.Static(448, 256), U: chroma, V: chroma, ChromaX: 2, ChromaY: 2, ToStored: codecs.Shift(0, 0), Colour: codecs.Colour{Kr: 0.299, Kb: 0.114}}
	whole := face.View{ToFrame: picture.ToStored, Width: 448, Height: 256}
	for _, network := range []struct {
		name string
		run  func() error
	}{
		{"the spotter at 448×256, with its crop", func() error {
			_, err := spotter.Spot(picture, whole, 0.5)
			return err
		}},
		{"the detector at 448×256, with its crop", func() error {
			_, err := detector.Detect(picture, whole)
			return err
		}},
		{"the follower, with its crop", func() error {
			_, err := follower.Fit(picture, face.Region{Centre: codecs.Point{X: 224, Y: 128}, Side: 200, Angle: 0.1})
			return err
		}},
	} {
		c, batches := report.newCase("%s", network.name), n.Batches
		if n.Device == inference.CPU {
			batches = []int{1}
		}
		for _, size := range batches {
			err := n.timeBatch(ctx, c, size, func() error {
				var callers errgroup.Group
				for range size {
					callers.Go(network.run)
				}
				return callers.Wait()
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
