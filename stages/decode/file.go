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

	"mien/codecs"
	"mien/codecs/video"
)

// File gives the frames of a video or an image, the same on every run.
type File struct {
	file      *video.File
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
}

// OpenFile opens a file, to be decoded on so many threads. It stops when ctx ends.
func OpenFile(ctx context.Context, path string, selection Selection, threads int) (*File, error) {
	file, err := video.OpenFile(ctx, path, threads)
	if err != nil {
		return nil, err
	}
	f := &File{file: file, selection: selection, sampler: sampler{fps: selection.FPS}}
	if selection.FPS > 0 {
		file.Unwanted = func(stamp, earlier float64) bool {
			return f.clock.started && f.sampler.passesOver(f.clock.at(stamp), f.clock.at(earlier))
		}
	}
	return f, nil
}

// Next returns the next frame, or else how the file ended.
func (f *File) Next() (*codecs.Frame, *codecs.Outcome) {
	for {
		decoded, err := f.file.Next()
		if err != nil {
			return nil, f.outcome(err)
		}
		index, pts := f.index, f.clock.read(decoded)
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
	case f.file.Damage != nil:
		return &codecs.Outcome{Status: codecs.Damaged, Cause: fmt.Sprintf("%v; kept the %d frames that decode", f.file.Damage, f.index)}
	}
	return &codecs.Outcome{Status: codecs.Complete}
}

// Progress estimates the share of the file that has been read.
func (f *File) Progress() float64 {
	return float64(f.index) / float64(max(f.file.Frames(), f.index+1))
}

// Close ends the file. Its frames stay valid.
func (f *File) Close() { f.file.Close() }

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
