package video

// #include "ffmpeg.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"runtime/cgo"
	"strings"
	"time"
)

// ErrRecording means that an address serves a file, which would be analysed again at each reconnection.
var ErrRecording = errors.New("this is a recording, not a camera: download it and give its path")

// IsWebcam reports whether a path names a Video4Linux device.
func IsWebcam(path string) bool {
	return strings.HasPrefix(path, "/dev/video") || strings.HasPrefix(path, "/dev/v4l/")
}

// Camera says how to reach a live source.
type Camera struct {
	// URL is an RTSP or HTTP address, with any password percent-encoded, or a webcam's path.
	URL string
	// Transport is "tcp" or "udp", for RTSP.
	Transport string
	// Timeout limits connecting, and the wait for each frame.
	Timeout time.Duration
	// Certificate is the path of a PEM file, or empty. It holds certificates that are trusted as they
	// are, whatever their names and dates, and also as authorities beside the system's.
	Certificate string
}

// Open connects. Nothing that the camera says can make it open a local file, and no error holds the URL.
// Each TLS connection, also to a redirect or a segment, has its certificate verified before a request is sent.
func (c Camera) Open(ctx context.Context) (*Input, error) {
	trust, err := c.trust()
	if err != nil {
		return nil, err
	}
	in := newInput(ctx, c.Timeout)
	in.trust = trust
	in.watch.trust = C.uintptr_t(cgo.NewHandle(trust))
	if err := c.connect(in); err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

func (c Camera) connect(in *Input) error {
	var format *C.AVInputFormat
	if IsWebcam(c.URL) {
		if err := check(C.mien_start_devices()); err != nil {
			return fmt.Errorf("webcams need FFmpeg's libavdevice: %w", err)
		}
		format = C.av_find_input_format(cString("v4l2"))
	}
	in.format.max_analyze_duration = C.AV_TIME_BASE / 2
	err := in.open(c.URL, format, map[string]string{
		"protocol_whitelist":  "tcp,udp,rtp,srtp,tls,http,https,httpproxy,crypto",
		"rtsp_transport":      c.Transport,
		"allowed_media_types": "video",
		"live_start_index":    "-1",
		"user_agent":          "Mien",
	})
	if err != nil && !errors.Is(err, ErrCertificate) && strings.Contains(err.Error(), "401") {
		return errors.New("the user name or password was refused (write % in a password as %25)")
	} else if err != nil {
		return err
	}
	name := in.formatName()
	in.Still = strings.HasSuffix(name, "_pipe") || name == "image2"
	if in.Segmented() {
		const longestSegment = 12 * time.Second
		in.timeout += longestSegment
	}
	if name != "rtsp" && name != "mpjpeg" && !in.Still { // These name their codec, and probing would delay them.
		if err := in.probe(); err != nil {
			return err
		}
		if in.format.duration > 0 {
			return ErrRecording
		}
	}
	return in.choose()
}

// Segmented reports whether frames come seconds' worth at a time, as in HLS.
func (in *Input) Segmented() bool { return in.formatName() == "hls" }

// Stamped reports whether the timestamps are the camera's own. MJPEG over HTTP has none, and FFmpeg
// makes some up.
func (in *Input) Stamped() bool {
	return in.format.iformat.flags&C.AVFMT_NOTIMESTAMPS == 0 && !in.Still
}
