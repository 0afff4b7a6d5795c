package topology

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"log/slog"
	"time"

	"golang.org/x/sync/semaphore"

	"mien/codecs"
	"mien/models/inference"
	"mien/sinks/annotate"
	"mien/stages/decode"
	"mien/stages/detect"
	"mien/topology/spec"
)

// Snapshot returns a current frame of a camera, or the first of a file, as the dashboard would show it: with the
// source's zones, its faces, those that are rejected, and the size of its smallest face. The scene lists them.
func Snapshot(ctx context.Context, s *spec.Spec, source spec.Source, log *slog.Logger) (image.Image, codecs.Scene, error) {
	var scene codecs.Scene
	plan, err := s.Stages.Plan()
	if err != nil {
		return nil, scene, err
	}
	detector, err := detect.Open(detect.Settings{Device: inference.CPU}) // This host need not be the worker's.
	if err != nil {
		return nil, scene, err
	}
	defer detector.Close()
	frame, err := firstFrame(ctx, source, log)
	if err != nil {
		return nil, scene, err
	}

	var picture image.Image
	filter := source.Filter()
	stage := detector.Watched(func(f *codecs.Frame, faces detect.Survey) {
		scene = filter.Scene(f)
		if f.Failure != "" {
			err = errors.New(f.Failure)
		} else if scene.Faces, err = faces(f); err == nil {
			picture, err = annotate.DrawScene(f, scene)
		}
	}, filter, plan.Cuts...)
	defer stage.Close()
	stage.Process([]*codecs.Frame{frame, {End: &codecs.Outcome{}}})
	return picture, scene, err
}

// firstFrame returns the first frame that a source gives. The caller drops its picture.
func firstFrame(ctx context.Context, source spec.Source, log *slog.Logger) (*codecs.Frame, error) {
	if !source.Live() {
		return decode.OneFrame(ctx, source.URL, 0)
	}
	wait := source.Timeout + 10*time.Second // for a key frame
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	camera := decode.OpenCamera(decode.Live{
		Connect: decode.Over(source.Camera()),
		Turns:   semaphore.NewWeighted(1),
		Counts:  new(decode.Counts),
		Timed:   func(time.Duration) {},
		Log:     log,
	})
	defer camera.Close()
	frame, outcome := camera.Next(ctx)
	if frame == nil {
		return nil, errors.New(cmp.Or(outcome.Cause, fmt.Sprintf("no frame came within %s", wait)))
	}
	return frame, nil
}
