package ingest

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/internal/retry"
	"mien/stages"
	"mien/stages/decode"
	"mien/topology/delivery"
	"mien/topology/link"
	"mien/topology/spec"
	"mien/topology/worker"
)

const (
	// fileWindow is the most frames of a file that may be on their way to the sinks.
	fileWindow = 64
	// progressSteps is how finely each file's progress is told.
	progressSteps = 200
)

// fileList is the reading of a topology's files.
type fileList struct {
	*Ingest
	count int
	// listed counts the sources of each file, by its real path.
	listed map[string]int
	steps  atomic.Int64
}

// runFiles reads the files until all have ended, here or in other workers, or ctx does.
func (in *Ingest) runFiles(ctx context.Context, sources []spec.Source) {
	list := &fileList{Ingest: in, count: len(sources), listed: map[string]int{}}
	for _, source := range sources {
		list.listed[source.RealPath()]++
	}
	_ = retry.Do(ctx, link.ClaimPauses(), func() error { // It fails only when ctx ends.
		sources = list.read(ctx, sources)
		if len(sources) > 0 {
			return link.ErrHeld
		}
		return nil
	})
	for _, source := range sources {
		in.Ended(source.Name, *codecs.Stopped(context.Canceled))
	}
}

// read reads a few files at a time, and returns those that are left to other workers or for later.
func (l *fileList) read(ctx context.Context, sources []spec.Source) (left []spec.Source) {
	var mutex sync.Mutex
	var group errgroup.Group
	// One more than there are workers, to fill the time in which a file opens or drains.
	group.SetLimit(l.Spec.Stages.Detect.Count() + 1)
	for _, source := range sources {
		group.Go(func() error {
			if outcome := l.claimAndRead(ctx, source); outcome != nil {
				l.Ended(source.Name, *outcome)
				return nil
			}
			mutex.Lock()
			defer mutex.Unlock()
			left = append(left, source)
			return nil
		})
	}
	_ = group.Wait() // No job fails.
	return left
}

// claimAndRead returns a file's outcome, or nil if this worker did not get to its end.
func (l *fileList) claimAndRead(ctx context.Context, source spec.Source) (outcome *codecs.Outcome) {
	if ctx.Err() != nil {
		return nil
	}
	err := l.Fabric.Hold(ctx, claimOn(source), func(ctx context.Context) error {
		outcome = l.readFile(ctx, source)
		return nil
	})
	if err != nil {
		return nil
	}
	return outcome
}

func (l *fileList) readFile(ctx context.Context, source spec.Source) *codecs.Outcome {
	told := 0
	tell := func(share float64) {
		if steps := int(share * progressSteps); steps > told {
			l.Progress(int(l.steps.Add(int64(steps-told))), progressSteps*l.count)
			told = steps
		}
	}
	defer tell(1)
	file := &decode.FileSource{
		Path:      source.URL,
		Selection: decode.Selection{FPS: source.FPS, Until: l.Duration.Seconds(), Rate: source.FrameRate},
		Threads:   decoderThreads(source, runtime.GOMAXPROCS(0)/l.count),
		Progress:  tell,
	}
	defer file.Close()

	input := l.identify(ctx, source)
	return l.Sender.Run(ctx, delivery.Stream{
		Query:     input.query(source.Unnamed && l.listed[input.path] == 1),
		Source:    budgeted{file, l.budget, l.Metrics.Stage(decode.Name)},
		Live:      input.pipe,
		Window:    fileWindow,
		Admit:     input.admit,
		Carry:     l.carry(source, nil),
		Delivered: new(atomic.Int64),
		Lost:      new(atomic.Int64),
	})
}

// decoderThreads leaves half of a file's cores to the analysis, unless most frames are only decoded.
func decoderThreads(source spec.Source, cores int) int {
	const most = 8 // Each holds frames of its own.
	if source.FPS == 0 {
		cores /= 2
	}
	return min(max(cores, 1), most)
}

// budgeted is a file whose frames are timed, and then wait for room in the budget.
type budgeted struct {
	stages.Source
	budget  budget
	observe func(worker.Batch)
}

func (b budgeted) Next(ctx context.Context) (*codecs.Frame, *codecs.Outcome) {
	start := time.Now()
	f, outcome := b.Source.Next(ctx)
	if f != nil {
		b.observe(worker.Batch{Faces: 1, Spent: time.Since(start)})
		b.budget.charge(f.Picture)
	}
	return f, outcome
}
