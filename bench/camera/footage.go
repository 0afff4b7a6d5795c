// Package camera simulates cameras that loop some footage, within the process or over RTSP, and knows
// when each of their frames was due.
package camera

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"mien/codecs/video"
)

// Footage is a raw H.264 stream in memory. It is safe for concurrent use.
type Footage struct {
	file     *video.File
	frames   []frame
	interval time.Duration
}

type frame struct {
	data []byte
	key  bool
}

// Load reads a stream that starts with a key frame, to be shown at so many frames a second.
func Load(ctx context.Context, path string, fps int) (*Footage, error) {
	file, err := video.OpenFile(ctx, path, 1)
	if err != nil {
		return nil, err
	}
	for f := (&Footage{file: file, interval: time.Second / time.Duration(fps)}); ; {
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
