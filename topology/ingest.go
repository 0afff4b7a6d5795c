package topology

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"mien/codecs"
	"mien/stages/decode"
	"mien/topology/spec"
)

// ingest is what the streams of a process share in decode and detect.
type ingest struct {
	*process
	// detectors has a place for each batch that detect may work on at once.
	detectors *semaphore.Weighted
	// turns keeps each worker supplied with cameras' frames, and no more.
	turns  *semaphore.Weighted
	pixels pixelBudget
}

// runSources reads the sources until they end or ctx does. A process with no decode just waits.
func (p *process) runSources(ctx context.Context) error {
	timed := ctx
	if p.Duration > 0 {
		var stop context.CancelFunc
		timed, stop = context.WithCancel(ctx)
		defer time.AfterFunc(p.Duration, stop).Stop()
		defer stop()
	}
	if !slices.Contains(p.Stages, Decode) {
		p.followReloads(timed, func([]spec.Source) {})
		return nil
	}

	n := p.spec.Stages.Detect.Count()
	in := &ingest{
		process: p, turns: semaphore.NewWeighted(3 * int64(n)),
		detectors: semaphore.NewWeighted(int64(n)), pixels: newPixelBudget(min(n, len(p.spec.Sources)+1)),
	}
	stop, err := lossTopic.Subscribe(p.fabric.Bus(), func(l loss, _ func(any)) {
		p.replays.request(l, "another worker took over its temporal stage")
	})
	if err != nil {
		return err
	}
	defer stop()

	cameras, files := split(p.spec.Sources)
	var group errgroup.Group
	group.Go(func() error { return in.runFiles(ctx, files) })
	if len(cameras) > 0 {
		in.runCameras(timed, cameras)
	}
	return group.Wait()
}

func split(sources []spec.Source) (cameras, files []spec.Source) {
	for _, source := range sources {
		if source.Live() {
			cameras = append(cameras, source)
		} else {
			files = append(files, source)
		}
	}
	return cameras, files
}

// begin has the sinks begin an epoch of a source, and returns where it starts.
func (in *ingest) begin(ctx context.Context, source spec.Source) (codecs.Position, error) {
	request := beginRequest{ID: rand.Text(), Name: source.Name, Identity: in.identity(source)}
	if in.cluster != nil {
		defer time.AfterFunc(10*time.Second, func() {
			in.Log.Warn("waiting for the sinks; start a worker with --stages sinks", "stream", source.Name)
		}).Stop()
	}
	var answer beginAnswer
	if err := beginTopic.Ask(ctx, in.fabric.Bus(), request, &answer); err != nil {
		return answer.Position, err
	} else if answer.Refusal != "" {
		return answer.Position, errors.New(answer.Refusal)
	}
	return answer.Position, nil
}

// runStream runs the epochs of a source until it ends, or ctx does.
func (in *ingest) runStream(ctx context.Context, source spec.Source, counts *decode.Counts, open func(codecs.Position) feed) *codecs.Outcome {
	for {
		outcome, err := in.runEpoch(ctx, source, counts, open)
		if err == nil {
			return outcome
		} else if !errors.As(err, new(replay)) {
			return decode.Stopped(err)
		}
		in.Log.Warn("a stream starts again from its last stored frame, with new track ids", "stream", source.Name, "cause", err)
	}
}

// pixelBudget bounds the bytes of the pictures between decode and detect, over all streams.
type pixelBudget struct{ free *semaphore.Weighted }

const pixelsPerWorker = 12 << 20

func newPixelBudget(workers int) pixelBudget {
	return pixelBudget{semaphore.NewWeighted(int64(workers) * pixelsPerWorker)}
}

// charge waits for room for a picture, which it keeps until it is released. However large pictures
// are, each worker has room for two.
func (b pixelBudget) charge(p *codecs.Picture) {
	size := int64(min(p.Bytes(), pixelsPerWorker/2))
	_ = b.free.Acquire(context.Background(), size) // Detect always releases what it holds.
	p.OnRelease(func() { b.free.Release(size) })
}
