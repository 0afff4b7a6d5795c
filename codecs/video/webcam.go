package video

// #include "ffmpeg.h"
import "C"

import (
	"context"
	"fmt"
	"strings"
)

// IsWebcam reports whether a path names a Video4Linux device.
func IsWebcam(path string) bool {
	return strings.HasPrefix(path, "/dev/video") || strings.HasPrefix(path, "/dev/v4l/")
}

// webcam is a Video4Linux device.
type webcam struct{ *Input }

func (c Camera) openWebcam(ctx context.Context) (Connection, error) {
	if err := check(C.mien_start_devices()); err != nil {
		return nil, fmt.Errorf("webcams need FFmpeg's libavdevice: %w", err)
	}
	in := newInput(ctx, c.Timeout)
	in.format.flags |= C.AVFMT_FLAG_NONBLOCK // Nothing can interrupt a wait within the driver.
	err := in.open(c.URL, C.av_find_input_format(cString("v4l2")), nil)
	if err == nil {
		err = in.choose()
	}
	if err != nil {
		in.Close()
		return nil, err
	}
	return webcam{in}, nil
}

// Read copies each frame out of the driver's buffers, which are unmapped when the device is closed.
func (w webcam) Read() (Packet, error) {
	mapped, err := w.Input.Read()
	if err != nil {
		return Packet{}, err
	}
	defer mapped.Free()
	return mapped.Copy(), nil
}

func (webcam) Stamped() bool   { return true }
func (webcam) Segmented() bool { return false }
