// Package camera simulates cameras that loop some footage, within the process or over RTSP, and knows
// when each of their frames was due.
package camera

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"time"

	"mien/codecs/video"
)

// Footage is a raw stream of H.264 or H.265 in memory. It is safe for concurrent use.
type Footage struct {
	file     *video.File
	frames   []frame
	interval time.Duration
	h265     bool
}

type frame struct {
	data []byte
	key  bool
}

// Load reads a stream that starts with a key frame, to be shown at so many frames a second.
// It is H.265 if its name ends in .h265.
func Load(ctx context.Context, path string, fps int) (*Footage, error) {
	file, err := video.OpenFile(ctx, path, 1)
	if err != nil {
		return nil, err
	}
	f := &Footage{file: file, interval: time.Second / time.Duration(fps), h265: filepath.Ext(path) == ".h265"}
	for {
		packet, err := file.Read()
		if errors.Is(err, io.EOF) {
			return f, nil
		} else if err != nil {
			file.Close()
			return nil, err
		}
		f.frames = append(f.frames, frame{slices.Clone(packet.Bytes()), packet.Key()})
		packet.Free()
	}
}

// Close frees the footage, once no camera shows it.
func (f *Footage) Close() { f.file.Close() }
