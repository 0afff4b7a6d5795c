package topology

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"mien/codecs"
	"mien/stages/decode"
	"mien/topology/link"
	"mien/topology/spec"
)

var errReloaded = errors.New("the topology changed")

// runningCamera is a camera's goroutine.
type runningCamera struct {
	source spec.Source
	stop   context.CancelCauseFunc
	done   chan struct{}
}

// runCameras keeps the topology's cameras running through its reloads, until ctx ends or all of
// them have failed for good.
func (in *ingest) runCameras(ctx context.Context, cameras []spec.Source) {
	ctx, end := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	reporter.Go(func() { in.reportHealth(ctx) })
	defer reporter.Wait()
	defer end()
	running := map[string]runningCamera{}
	var wanted, failed atomic.Int64

	apply := func(cameras []spec.Source) {
		next := map[string]runningCamera{}
		var starting []spec.Source
		for _, source := range cameras {
			if old, ok := running[source.Name]; ok && reflect.DeepEqual(old.source, source) {
				next[source.Name] = old
				delete(running, source.Name)
			} else {
				starting = append(starting, source)
			}
		}
		for _, old := range running {
			old.stop(errReloaded)
		}
		for _, old := range running {
			<-old.done
		}
		running = next
		wanted.Store(int64(len(cameras)))
		for _, source := range starting {
			ctx, stop := context.WithCancelCause(ctx)
			camera := runningCamera{source, stop, make(chan struct{})}
			running[source.Name] = camera
			go func() {
				defer close(camera.done)
				if outcome := in.runCamera(ctx, source, &wanted); outcome.Status == codecs.Failed {
					in.Ended(source.Name, *outcome)
					if failed.Add(1) == wanted.Load() {
						end()
					}
					<-ctx.Done()
					failed.Add(-1)
				}
			}()
		}
	}
	apply(cameras)
	in.followReloads(ctx, apply)
	for _, camera := range running {
		<-camera.done
	}
}

// followReloads passes the cameras of each new version of the topology to apply, until ctx ends.
func (p *process) followReloads(ctx context.Context, apply func(cameras []spec.Source)) {
	for {
		select {
		case <-ctx.Done():
			return
		case next := <-p.Reload:
			if !reflect.DeepEqual(withoutCameras(next), withoutCameras(p.spec)) {
				p.Log.Error("the topology was not reloaded: more than its cameras changed, and that takes a restart")
				continue
			}
			cameras, _ := split(next.Sources)
			apply(cameras)
			if p.cluster != nil {
				p.cluster.SetFingerprint(fingerprint(next, p.Model))
			}
			p.Log.Info("reloaded the topology", "cameras", len(cameras))
		}
	}
}

func withoutCameras(s *spec.Spec) spec.Spec {
	rest := *s
	_, rest.Sources = split(s.Sources)
	return rest
}

// runCamera reads a camera whenever this process owns it, until ctx ends or the camera fails for good.
func (in *ingest) runCamera(ctx context.Context, source spec.Source, cameras *atomic.Int64) *codecs.Outcome {
	outcome, heard := decode.Stopped(context.Canceled), false
	claim := link.Claim{Stage: Decode, Key: string(codecs.TokenOf(source.Name)), Among: func() int { return int(cameras.Load()) }}
	_ = in.hold(ctx, claim, func(ctx context.Context) error { // The job has no error to return.
		log, counts := in.Log.With("camera", source.Name), new(decode.Counts)
		defer in.metrics.addCamera(source.Name, counts)()
		watching, stop := context.WithCancel(ctx)
		var watcher sync.WaitGroup
		watcher.Go(func() { warnOfDrops(watching, counts, log) })

		var camera *decode.Camera
		outcome = in.runStream(ctx, source, counts, func(from codecs.Position) feed {
			if camera == nil { // It stays connected from one epoch to the next.
				camera = in.openCamera(source, from, counts, log)
			}
			return camera.Next
		})
		if camera != nil {
			camera.Close()
		}
		stop()
		watcher.Wait()
		heard = heard || counts.Received.Load() > 0
		log.Info("camera stopped", "received", counts.Received.Load(), "analysed", counts.Analysed.Load(),
			"skipped", counts.Skipped.Load(), "dropped", counts.Dropped.Load())
		return nil
	})
	if outcome.Status != codecs.Failed && !heard && in.cluster == nil && !errors.Is(context.Cause(ctx), errReloaded) {
		return decode.Stopped(errors.New("the camera sent no frame"))
	}
	return outcome
}

func (in *ingest) openCamera(source spec.Source, from codecs.Position, counts *decode.Counts, log *slog.Logger) *decode.Camera {
	connect, meter := in.Simulated[source.Name], in.metrics.stage(Decode)
	if connect == nil {
		connect = decode.Over(source.Camera())
	}
	return decode.OpenCamera(decode.Live{
		Connect: connect, FPS: source.FPS, From: from, Turns: in.turns, Counts: counts, Log: log,
		Timed: func(spent time.Duration) { meter.observe(&batch{faces: 1}, spent, 0) },
	})
}

func warnOfDrops(ctx context.Context, counts *decode.Counts, log *slog.Logger) {
	for pause, told := 5*time.Second, int64(0); link.Sleep(ctx, pause); {
		if dropped := counts.Dropped.Load(); dropped > told {
			log.Warn("frames are being dropped; lower the camera's fps or resolution, or add workers", "dropped", dropped-told)
			pause, told = time.Minute, dropped
		}
	}
}
