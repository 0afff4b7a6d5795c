// Package decode is the stage that turns files and cameras into upright frames with true timestamps.
package decode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"

	"mien/codecs"
	"mien/codecs/video"
)

// frames is a video.File or a video.Series.
type frames interface {
	Next() (*video.Frame, error)
	Frames() int64
	Close()
}

// File gives the frames of a video, an image or numbered images, the same on every run.
type File struct {
	frames frames
	// file is nil for numbered images.
	file      *video.File
	damage    *error
	clock     clock
	sampler   sampler
	selection Selection
	// index counts the frames read.
	index int64
}

// Selection says which frames of a file to give. Its zero value takes them all.
type Selection struct {
	// FPS is the frames to give for each second.
	FPS float64
	// From is the index of the first frame, and Until the pts before which the last one lies.
	From  int64
	Until float64
	// Rate, unless it is 0, is the frames a second at which the file was recorded, whatever the file tells.
	Rate float64
}

// OpenFile opens a file, to be decoded on so many threads, or a pattern of numbered images. It stops when ctx ends.
func OpenFile(ctx context.Context, path string, selection Selection, threads int) (*File, error) {
	f := &File{selection: selection, sampler: sampler{fps: selection.FPS}}
	images, err := video.ListNumbered(path)
	if err != nil {
		return nil, err
	} else if images != nil {
		series := video.NewSeries(ctx, images, cmp.Or(selection.Rate, video.DefaultRate))
		f.frames = series
		f.damage = &series.Damage
		return f, nil
	}
	if f.file, err = video.OpenFile(ctx, path, threads); err != nil {
		return nil, err
	}
	f.frames = f.file
	f.damage = &f.file.Damage
	f.clock.mayJump = f.file.MayJump()
	if selection.FPS > 0 && selection.Rate == 0 {
		f.file.Unwanted = func(stamp, earlier float64) bool {
			return f.clock.started && f.sampler.passesOver(f.clock.at(stamp), f.clock.at(earlier))
		}
	}
	return f, nil
}

// timeOf returns the pts of the frame that has just been read.
func (f *File) timeOf(decoded *video.Frame) float64 {
	if f.file != nil && f.selection.Rate > 0 {
		return microseconds(float64(f.index) / f.selection.Rate)
	}
	return f.clock.read(decoded)
}

// Next returns the next frame, or else how the file ended.
func (f *File) Next() (*codecs.Frame, *codecs.Outcome) {
	for {
		decoded, err := f.frames.Next()
		if err != nil {
			return nil, f.outcome(err)
		}
		index, pts := f.index, f.timeOf(decoded)
		if until := f.selection.Until; until > 0 && pts >= until {
			decoded.Free()
			return nil, f.outcome(io.EOF)
		}
		f.index++
		if decoded.Skipped {
			f.sampler.last = pts
			continue
		}
		if !f.sampler.take(pts) || index < f.selection.From {
			decoded.Free()
			continue
		}
		frame := &codecs.Frame{Index: index, PTS: pts}
		if err := decoded.Picture(frame); err != nil {
			return nil, f.outcome(err)
		}
		return frame, nil
	}
}

func (f *File) outcome(err error) *codecs.Outcome {
	switch {
	case !errors.Is(err, io.EOF):
		return codecs.Stopped(err)
	case f.index == 0:
		return codecs.Stopped(fmt.Errorf("no frame of it decodes: it is damaged, or larger than %d million pixels", video.MaxPixels/1_000_000))
	case *f.damage != nil:
		cause := fmt.Sprintf("%v; kept the %d frames that decode", *f.damage, f.index)
		return &codecs.Outcome{Status: codecs.Damaged, Cause: strings.TrimSuffix(cause+"; "+f.guess(), "; ")}
	}
	return &codecs.Outcome{Status: codecs.Complete, Cause: f.guess()}
}

// guess says what had to be assumed about the frames' times, if anything.
func (f *File) guess() string {
	switch joins := f.clock.joins; {
	case f.selection.Rate == 0 && f.index > 1 && (f.file == nil || !f.file.TellsRate()):
		return fmt.Sprintf("it does not tell its frame rate, so its times assume %d frames a second; "+
			"give the true rate with --frame-rate, and --again to replace these rows", video.DefaultRate)
	case len(joins) > 0:
		return fmt.Sprintf("its timestamps jump ahead, as where recordings are joined, so time goes on from the frame before "+
			"(jumps: %d, the first at %.2f s)", len(joins), joins[0])
	}
	return ""
}

// Progress estimates the share of the file that has been read.
func (f *File) Progress() float64 {
	return float64(f.index) / float64(max(f.frames.Frames(), f.index+1))
}

// Close ends the file. Its frames stay valid.
func (f *File) Close() { f.frames.Close() }

// OneFrame returns the frame of a file that has this index. The caller drops its picture.
func OneFrame(ctx context.Context, path string, index int64) (*codecs.Frame, error) {
	file, err := OpenFile(ctx, path, Selection{From: index}, 1)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	frame, outcome := file.Next()
	if frame == nil {
		return nil, errors.New(cmp.Or(outcome.Cause, "it ends before that frame"))
	}
	return frame, nil
}

// CountFrames decodes a file to its end, on all cores.
func CountFrames(ctx context.Context, path string) (int64, error) {
	file, err := OpenFile(ctx, path, Selection{From: math.MaxInt64}, min(runtime.GOMAXPROCS(0), 16))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	file.Next()
	return file.index, ctx.Err()
}
