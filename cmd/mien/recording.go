package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"mien/codecs"
	"mien/models/face"
	"mien/sinks/annotate"
	"mien/sinks/results"
	"mien/stages/decode"
)

// recording is the file of a stream that was analysed.
type recording struct {
	annotate.Stream
	path string
	// refit is nil if the file has the very bytes that were analysed. Otherwise only its pictures vouch for it.
	refit annotate.Refit
}

// openRecording finds a stream's file, unless path names it, and refuses any but the one that was analysed.
// Each reading of the file shows on bar.
func openRecording(
	ctx context.Context, networks *face.Networks, folder *results.Folder, input results.Input, path string, bar *progress,
) (recording, error) {
	path = cmp.Or(path, locate(input))
	r := recording{path: path}
	r.Stream = annotate.Stream{Folder: folder, Name: input.Stream, Video: videoAt(ctx, path, input.FrameRate, bar)}
	if hasContent(path, input.Content) {
		return r, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return recording{}, err
	}
	if !info.Mode().IsRegular() {
		return recording{}, fmt.Errorf("%s is not a file", path)
	}
	if input.Content != nil && !input.Content.GrewInto(path) {
		return r, fmt.Errorf("%s: %w: its bytes differ", path, annotate.ErrOtherVideo)
	}
	r.refit = networks.Refit
	if err := r.Verify(r.refit); err != nil {
		return r, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// locate returns where a stream's file is: where it was, or else where the stream's name leads from here.
func locate(input results.Input) string {
	input.Path = onDisk(input.Path, input.Content)
	if exists(input.Path) && (hasContent(input.Path, input.Content) || !hasContent(input.Stream, input.Content)) {
		return input.Path
	}
	if exists(input.Stream) {
		return input.Stream
	}
	return cmp.Or(input.Path, input.Stream)
}

// onDisk returns the real name of a manifest's path. JSON has turned each of its bytes that is not UTF-8, as in a
// Latin-1 name, into U+FFFD. Of several files that fit, it takes the one with the content.
func onDisk(path string, content *codecs.Content) string {
	if !strings.ContainsRune(path, utf8.RuneError) {
		return path
	}
	pattern := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, string(utf8.RuneError), "?").Replace(path)
	matches, _ := filepath.Glob(pattern) // The pattern is well formed.
	matches = slices.DeleteFunc(matches, func(match string) bool { return string([]rune(match)) != path })
	if len(matches) == 0 {
		return path
	}
	return matches[max(slices.IndexFunc(matches, func(match string) bool { return hasContent(match, content) }), 0)]
}

// hasMovedTo reports whether a path may hold a stream's file.
func hasMovedTo(input results.Input, path string) bool {
	named, namedErr := os.Stat(input.Stream)
	file, err := os.Stat(path)
	if err != nil {
		return false
	}
	if input.Content == nil {
		return namedErr == nil && os.SameFile(named, file)
	}
	return hasContent(path, input.Content)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// hasContent is false where the content is not known.
func hasContent(path string, want *codecs.Content) bool {
	info, err := os.Stat(path)
	if want == nil || err == nil && (!info.Mode().IsRegular() || info.Size() != want.Size) {
		return false
	}
	content, err := decode.ContentOf(path) // The path may stand for numbered images.
	return err == nil && content == *want
}

// videoAt decodes a file anew for each reading.
func videoAt(ctx context.Context, path string, rate float64, bar *progress) annotate.Video {
	return func(yield func(*codecs.Frame, error) bool) {
		file, err := decode.OpenFile(ctx, path, decode.Selection{Rate: rate}, runtime.GOMAXPROCS(0))
		if err != nil {
			yield(nil, fmt.Errorf("%s: %w", path, err))
			return
		}
		defer file.Close()
		for {
			frame, outcome := file.Next()
			bar.set(int(1000*file.Progress()), 1000)
			switch {
			case frame == nil && outcome.Status == codecs.Interrupted:
				yield(nil, context.Canceled)
			case frame == nil && outcome.Status == codecs.Failed:
				yield(nil, errors.New(outcome.Cause))
			}
			if frame == nil || !yield(frame, nil) {
				return
			}
		}
	}
}
