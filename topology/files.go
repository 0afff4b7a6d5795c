package topology

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/stages/decode"
	"mien/topology/link"
	"mien/topology/spec"
)

// progressSteps is how finely each file's progress is told.
const progressSteps = 200

// runFiles reads a few files at a time until all have ended, here or in other workers, or ctx does.
func (in *ingest) runFiles(ctx context.Context, sources []spec.Source) error {
	// One more than there are workers, to fill the time in which a file opens or drains.
	atOnce := in.spec.Stages.Detect.Count() + 1
	cores := runtime.GOMAXPROCS(0) / max(len(sources), 1)
	var steps atomic.Int64
	total := progressSteps * len(sources)
	advance := func(n int) { in.Progress(int(steps.Add(int64(n))), total) }

	for len(sources) > 0 {
		var mutex sync.Mutex
		var elsewhere []spec.Source
		var group errgroup.Group
		group.SetLimit(atOnce)
		for _, source := range sources {
			group.Go(func() error {
				outcome := decode.Stopped(context.Canceled)
				done, err := ctx.Err() != nil, error(nil)
				if !done {
					claim := link.Claim{Stage: Decode, Key: string(codecs.TokenOf(source.Name))}
					err = in.fabric.Hold(ctx, claim, func(ctx context.Context) error {
						outcome = in.runFile(ctx, source, decoderThreads(source, cores), advance)
						return nil
					})
					done = !errors.Is(err, link.ErrHeld) && !errors.Is(err, link.ErrLost)
				}
				if done {
					in.Ended(source.Name, *outcome)
					return err
				}
				mutex.Lock()
				defer mutex.Unlock()
				elsewhere = append(elsewhere, source)
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if sources = elsewhere; len(sources) > 0 {
			link.Sleep(ctx, claimRetry)
		}
	}
	return nil
}

// decoderThreads leaves half of a file's cores to the analysis, unless most frames are only decoded.
func decoderThreads(source spec.Source, cores int) int {
	const most = 8 // Each holds frames of its own.
	if source.FPS == 0 {
		cores /= 2
	}
	return min(max(cores, 1), most)
}

// runFile reads a file from the frame that the sinks ask for, again for each epoch.
func (in *ingest) runFile(ctx context.Context, source spec.Source, threads int, advance func(steps int)) *codecs.Outcome {
	var file *decode.File
	closeFile := func() {
		if file != nil {
			file.Close()
			file = nil
		}
	}
	defer closeFile()
	told := 0
	tell := func(share float64) {
		if steps := int(share * progressSteps); steps > told {
			advance(steps - told)
			told = steps
		}
	}
	defer tell(1)

	return in.runStream(ctx, source, new(decode.Counts), func(from codecs.Position) feed {
		closeFile()
		return func(ctx context.Context) (*codecs.Frame, *codecs.Outcome) {
			if file == nil {
				selection := decode.Selection{FPS: source.FPS, From: from.Next, Until: in.Duration.Seconds()}
				opened, err := decode.OpenFile(ctx, source.URL, selection, threads)
				if err != nil {
					return nil, decode.Stopped(err)
				}
				file = opened
			}
			tell(file.Progress())
			return file.Next()
		}
	})
}
