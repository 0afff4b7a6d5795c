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
	"mien/sinks/annotate"
	"mien/stages/decode"
	"mien/topology/spec"
)

// Snapshot returns a current frame of a camera, or the first of a file, with the source's zones and
// the size of its smallest face drawn on it.
func Snapshot(ctx context.Context, source spec.Source, log *slog.Logger) (image.Image, error) {
	frame, err := firstFrame(ctx, source, log)
	if err != nil {
		return nil, err
	}
	defer frame.DropPicture()
	filter := source.Filter()
	coverage := annotate.Coverage{Smallest: filter.Smallest(frame), Areas: map[string][]codecs.Point{}}
	for _, zone := range filter.Zones.Watch {
		coverage.Watch = append(coverage.Watch, zone)
	}
	for _, zone := range filter.Zones.Ignore {
		coverage.Ignore = append(coverage.Ignore, zone)
	}
	for name, zone := range filter.Zones.Areas {
		coverage.Areas[name] = zone
	}
	return coverage.Draw(frame)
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
