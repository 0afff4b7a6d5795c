package ingest

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"mien/codecs"
	"mien/stages/decode"
	"mien/topology/delivery"
	"mien/topology/link"
	"mien/topology/monitor"
	"mien/topology/spec"
	"mien/topology/worker"
)

// cameraWindow is the most frames of a camera that may be on their way. So few keep its delay short.
const cameraWindow = 4

// downPulse is how often a camera that is down tells the stages the time, so that its rules and visits go on.
const downPulse = 500 * time.Millisecond

var errReloaded = errors.New("the topology changed")

// cameraList is the cameras that a process runs.
type cameraList struct {
	*Ingest
	running map[string]runningCamera
	turns   decode.Turns
	shedder *decode.Shedder
	// wanted counts the topology's cameras, and failed those of them that have failed for good.
	wanted, failed atomic.Int64
	// end stops them all.
	end context.CancelFunc
}

// runningCamera is a camera's goroutine.
type runningCamera struct {
	source spec.Source
	stop   context.CancelCauseFunc
	done   chan struct{}
	// counts are the latest that were shown for it.
	counts *atomic.Pointer[decode.Counts]
}

// stuck reports whether the camera will not be tried again soon.
func (c runningCamera) stuck() bool {
	counts := c.counts.Load()
	return counts != nil && (counts.Refused.Load() || counts.Health().State == decode.Failed)
}

// runCameras keeps the cameras running through reloads, until ctx ends or all of them have failed for good.
func (in *Ingest) runCameras(ctx context.Context, cameras []spec.Source, reloads <-chan []spec.Source) {
	in.keepCameras(ctx, in.budget, cameras, reloads)
}

// RunAddedCameras goes beside Run, for a topology that began with no camera. If a reload brings cameras before
// filesRead is closed, it runs them as Run would have. They have their own budget, since Run's is sized for the files.
func (in *Ingest) RunAddedCameras(ctx context.Context, filesRead <-chan struct{}, reloads <-chan []spec.Source) {
	for {
		select {
		case <-filesRead:
			return
		case cameras := <-reloads:
			if len(cameras) > 0 {
				in.keepCameras(ctx, newBudget(in.Spec.Stages.Detect.Count()), cameras, reloads)
				return
			}
		}
	}
}

func (in *Ingest) keepCameras(ctx context.Context, turns decode.Turns, cameras []spec.Source, reloads <-chan []spec.Source) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	var reporter sync.WaitGroup
	reporter.Go(func() { in.Metrics.ReportHealth(ctx, in.Fabric.Bus()) })
	defer reporter.Wait()

	list := &cameraList{Ingest: in, running: map[string]runningCamera{}, turns: turns, end: end}
	list.shedder = decode.NewShedder(runtime.GOMAXPROCS(0))
	list.apply(ctx, cameras)
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case cameras := <-reloads:
			list.apply(ctx, cameras)
		}
	}
	for _, camera := range list.running {
		<-camera.done
	}
}

// apply stops the cameras that were removed or changed, or are stuck, and then starts all that do not run.
func (l *cameraList) apply(ctx context.Context, cameras []spec.Source) {
	stopping := l.running
	l.running = map[string]runningCamera{}
	for _, source := range cameras {
		if old, known := stopping[source.Name]; known && reflect.DeepEqual(old.source, source) && !old.stuck() {
			l.running[source.Name] = old
			delete(stopping, source.Name)
		}
	}
	for _, old := range stopping {
		old.stop(errReloaded)
	}
	for _, old := range stopping {
		<-old.done
	}
	l.wanted.Store(int64(len(cameras)))
	for _, source := range cameras {
		if _, kept := l.running[source.Name]; !kept {
			l.start(ctx, source)
		}
	}
}

func (l *cameraList) start(ctx context.Context, source spec.Source) {
	ctx, stop := context.WithCancelCause(ctx)
	camera := runningCamera{source, stop, make(chan struct{}), new(atomic.Pointer[decode.Counts])}
	l.running[source.Name] = camera
	go func() {
		defer close(camera.done)
		outcome := l.run(ctx, camera)
		if outcome.Status != codecs.Failed {
			return
		}
		counts := cmp.Or(camera.counts.Load(), new(decode.Counts))
		counts.SetHealth(decode.Failed, outcome.Cause)
		camera.counts.Store(counts)
		defer l.Metrics.AddCamera(source.Name, counts)()
		l.Ended(source.Name, *outcome)
		if l.failed.Add(1) == l.wanted.Load() {
			l.end()
		}
		<-ctx.Done()
		l.failed.Add(-1)
	}()
}

// run reads a camera whenever this process owns it, until ctx ends or the camera fails for good.
func (l *cameraList) run(ctx context.Context, camera runningCamera) *codecs.Outcome {
	source := camera.source
	outcome := codecs.Stopped(context.Canceled)
	heard := false
	claim := claimOn(source)
	claim.Among = func() int { return int(l.wanted.Load()) }
	_ = link.Keep(ctx, l.Fabric, claim, func(ctx context.Context) error { // The job has no error to return.
		counts := new(decode.Counts)
		camera.counts.Store(counts)
		outcome = l.read(ctx, source, counts)
		heard = heard || counts.WasUp.Load()
		return nil
	}, nil)
	alone := l.Spec.NATS == "" // In a cluster, another worker may have read it.
	if outcome.Status != codecs.Failed && !heard && alone && !errors.Is(context.Cause(ctx), errReloaded) {
		return codecs.Stopped(errors.New("the camera sent no frame"))
	}
	return outcome
}

func (l *cameraList) read(ctx context.Context, source spec.Source, counts *decode.Counts) *codecs.Outcome {
	log := l.Log.With("camera", source.Name)
	defer l.Metrics.AddCamera(source.Name, counts)()
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { warnOfDrops(watching, counts, log) })

	lookout := &monitor.Lookout{Filter: source.Filter(), Privacy: monitor.PrivacyOf(l.Spec)}
	if hangUp, err := lookout.Answer(l.Fabric.Bus(), source.Name); err != nil {
		log.Warn("the dashboard cannot look at this camera", "cause", err)
	} else {
		defer hangUp()
	}

	camera := l.open(source, counts, log)
	outcome := l.Sender.Run(ctx, delivery.Stream{
		Query:     delivery.Query{Name: source.Name},
		Source:    camera,
		Live:      true,
		Window:    cameraWindow,
		Admit:     admitCamera,
		Carry:     l.carry(source, lookout.Look),
		Delivered: &counts.Analysed,
		Lost:      &counts.Dropped,
	})
	camera.Close()
	stop()
	watcher.Wait()
	log.Info("camera stopped", "received", counts.Received.Load(), "analysed", counts.Analysed.Load(),
		"skipped", counts.Skipped.Load(), "dropped", counts.Dropped.Load())
	return outcome
}

func (l *cameraList) open(source spec.Source, counts *decode.Counts, log *slog.Logger) *decode.CameraSource {
	connect := l.Simulated[source.Name]
	if connect == nil {
		connect = decode.Over(source.Camera())
	}
	observe := l.Metrics.Stage(decode.Name)
	return &decode.CameraSource{Live: decode.Live{
		Connect: connect,
		FPS:     source.FPS,
		Turns:   l.turns,
		Cores:   runtime.GOMAXPROCS(0),
		Shedder: l.shedder,
		Pulse:   time.Tick(downPulse),
		Counts:  counts,
		Timed:   func(spent time.Duration) { observe(worker.Batch{Faces: 1, Spent: spent}) },
		Log:     log,
	}}
}

// admitCamera lets a camera go on after its stored rows, under any settings, unless they are a file's.
func admitCamera(stored delivery.Stored, _ bool) (delivery.Admission, error) {
	if stored.ByName.Next > 0 && stored.ByName.Time == 0 {
		return delivery.Admission{}, errors.New("the output folder has a file's rows under this name; give the camera another")
	}
	return delivery.Admission{After: stored.ByName}, nil
}

func warnOfDrops(ctx context.Context, counts *decode.Counts, log *slog.Logger) {
	pause := 5 * time.Second
	var told int64
	for link.Sleep(ctx, pause) {
		if dropped := counts.Dropped.Load(); dropped > told {
			log.Warn("frames are being dropped; lower the camera's fps or resolution, or add workers", "dropped", dropped-told)
			pause = time.Minute
			told = dropped
		}
	}
}
