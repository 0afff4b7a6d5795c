package topology

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"log/slog"
	"time"

	"gocv.io/x/gocv"
	"golang.org/x/sync/semaphore"

	"mien/codecs"
	"mien/sinks/annotate"
	"mien/stages/decode"
	"mien/stages/detect"
	"mien/topology/spec"
)

// Snapshot returns a current frame of a camera, or the first of a file, with the source's zones and
// the size of its smallest face drawn on it.
func Snapshot(ctx context.Context, source spec.Source, log *slog.Logger) (image.Image, error) {
	frame, err := FirstFrame(ctx, source, log)
	if err != nil {
		return nil, err
	}
	defer frame.DropPicture()
	canvas, err := annotate.View(frame, codecs.Shift(0, 0), frame.Width, frame.Height)
	if err != nil {
		return nil, err
	}
	defer canvas.Close()

	// Blue, orange and yellow stay apart for the colour-blind.
	blue, orange, yellow := color.RGBA{86, 180, 233, 255}, color.RGBA{213, 94, 0, 255}, color.RGBA{240, 228, 66, 255}
	settings, pen := source.Settings(), pen{canvas, max(frame.Height/360, 1)}
	size := codecs.Scaling(float64(frame.Width), float64(frame.Height))
	for _, zone := range settings.Zones.Watch {
		err = errors.Join(err, pen.area("watch", zone, size, blue))
	}
	for _, zone := range settings.Zones.Ignore {
		err = errors.Join(err, pen.area("ignore", zone, size, orange))
	}
	side, margin := settings.Smallest(frame), float64(10*pen.width)
	square := detect.Zone{{X: 0, Y: 0}, {X: 1, Y: 0}, {X: 1, Y: 1}, {X: 0, Y: 1}}
	corner := codecs.Scaling(side, side).Then(codecs.Shift(margin, float64(frame.Height)-side-margin))
	if err = errors.Join(err, pen.area(fmt.Sprintf("smallest face, %.0f px", side), square, corner, yellow)); err != nil {
		return nil, err
	}
	return canvas.ToImage()
}

// FirstFrame returns the first frame that a source gives. The caller drops its picture.
func FirstFrame(ctx context.Context, source spec.Source, log *slog.Logger) (*codecs.Frame, error) {
	if !source.Live() {
		return decode.OneFrame(ctx, source.URL, 0)
	}
	wait := source.Timeout + 10*time.Second // for a key frame
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	camera := decode.OpenCamera(decode.Live{
		Connect: decode.Over(source.Camera()), Turns: semaphore.NewWeighted(1), Counts: new(decode.Counts), Timed: func(time.Duration) {}, Log: log,
	})
	defer camera.Close()
	frame, outcome := camera.Next(ctx)
	if frame == nil {
		return nil, errors.New(cmp.Or(outcome.Cause, fmt.Sprintf("no frame came within %s", wait)))
	}
	return frame, nil
}

type pen struct {
	canvas gocv.Mat
	width  int
}

// area tints and outlines a zone, and names it above its first corner.
func (p pen) area(name string, zone detect.Zone, toCanvas codecs.Affine, colour color.RGBA) error {
	var corners []image.Point
	for _, corner := range zone {
		at := toCanvas.Apply(corner)
		corners = append(corners, image.Pt(int(at.X), int(at.Y)))
	}
	outline := gocv.NewPointsVectorFromPoints([][]image.Point{corners})
	defer outline.Close()
	tinted := p.canvas.Clone()
	defer tinted.Close()

	const font = gocv.FontHersheySimplex
	scale, pad := 0.4*float64(p.width), 3*p.width
	tag := image.Rectangle{Max: gocv.GetTextSize(name, font, scale, p.width).Add(image.Pt(2*pad, 2*pad))}
	tag = tag.Add(image.Pt(min(corners[0].X, p.canvas.Cols()-tag.Dx()), max(corners[0].Y-tag.Dy(), 0)))
	return errors.Join(
		gocv.FillPoly(&tinted, outline, colour),
		gocv.AddWeighted(tinted, 0.25, p.canvas, 0.75, 0, &p.canvas),
		gocv.Polylines(&p.canvas, outline, true, colour, p.width),
		gocv.Rectangle(&p.canvas, tag, colour, -1),
		gocv.PutTextWithParams(&p.canvas, name, image.Pt(tag.Min.X+pad, tag.Max.Y-pad), font, scale, color.RGBA{}, max(p.width/2, 1), gocv.LineAA, false),
	)
}
