package video

// #include "ffmpeg.h"
import "C"

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"runtime/cgo"
	"strconv"
	"strings"
	"time"
)

var (
	errPlaylistEnded = errors.New("its playlist has ended: the encoder has stopped, or this is a recording, not a camera")
	errDigestForHLS  = errors.New("HLS cannot log in with a SHA-256 digest: use the camera's RTSP address, or let it offer MD5")
)

// httpCamera sends MJPEG, HLS, or a stream in some container, such as fragmented MP4.
type httpCamera struct{ *Input }

func (c Camera) openHTTP(ctx context.Context, trust *trust) (Connection, error) {
	camera, err := c.request(ctx, trust, "")
	if errors.Is(err, ErrPassword) {
		if authorization := c.newerDigest(ctx, trust); authorization != "" {
			return c.request(ctx, trust, authorization)
		}
	}
	return camera, err
}

// newerDigest returns the Authorization header for a camera that asks for a digest which FFmpeg does not know.
// It returns nothing if FFmpeg has tried the password already.
func (c Camera) newerDigest(ctx context.Context, trust *trust) string {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	address := c.address()
	login := login{user: address.User}
	address.User = nil
	transport := &http.Transport{DialTLSContext: trust.dial, DisableKeepAlives: true}
	request := &http.Request{URL: address, Header: http.Header{"User-Agent": {userAgent}}}
	response, err := transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	login.challenged(response.Header.Values("WWW-Authenticate"))
	if login.digest == nil || !strings.HasPrefix(strings.ToUpper(login.digest.Algorithm), "SHA") {
		return ""
	}
	return login.authorization(http.MethodGet, address.RequestURI())
}

// request connects through FFmpeg, which logs in by itself unless it is given an Authorization header.
func (c Camera) request(ctx context.Context, trust *trust, authorization string) (Connection, error) {
	camera := httpCamera{newInput(ctx, c.Timeout)}
	camera.trust = trust
	camera.watch.trust = C.uintptr_t(cgo.NewHandle(trust))
	camera.format.max_analyze_duration = C.AV_TIME_BASE / 2
	C.mien_note_playlists(camera.format)
	options := map[string]string{
		"protocol_whitelist": "tcp,tls,http,https,httpproxy,crypto",
		"live_start_index":   "-1",
		"user_agent":         userAgent,
	}
	url := c.URL
	if authorization != "" {
		address := c.address()
		address.User = nil
		url = address.String()
		// The header is good for one request: any other would count as a wrong password. With a way to log in,
		// and no user, FFmpeg does not ask again. A playlist would.
		options["auth_type"] = "basic"
		options["headers"] = "Authorization: " + authorization + "\r\n"
		options["format_whitelist"] = "mpjpeg,mjpeg,jpeg_pipe,image2,mp4,mpegts,flv,matroska,h264,hevc"
	}
	err := camera.open(url, nil, options)
	switch {
	case err == nil:
		err = camera.examine()
	case errors.Is(err, errUnauthorized):
		err = ErrPassword
	case authorization != "" && camera.playlist() != "":
		err = errDigestForHLS
	}
	if err != nil {
		camera.Close()
		return nil, err
	}
	return camera, nil
}

// examine finds the video track, and refuses what is not live.
func (c httpCamera) examine() error {
	name := c.formatName()
	c.Still = strings.HasSuffix(name, "_pipe") || name == "image2"
	if name == "mpjpeg" || c.Still { // These name their codec, and probing would delay them.
		return c.choose()
	}
	if name == "hls" {
		if strings.Contains(c.playlist(), "#EXT-X-PLAYLIST-TYPE:VOD") {
			return ErrRecording
		} else if c.format.duration > 0 {
			return errPlaylistEnded
		}
		c.timeout += segmentWait(c.playlist())
	}
	if err := c.probe(); err != nil {
		return err
	}
	if err := c.choose(); err != nil {
		return err
	}
	// The duration of a live stream in fragments is that of the first few.
	endless := name == "hls" || c.fragmented() && C.avio_size(c.format.pb) <= 0
	if c.format.duration > 0 && !endless {
		return ErrRecording
	}
	return nil
}

func (c httpCamera) playlist() string { return C.GoString(&c.watch.playlist[0]) }

var targetDuration = regexp.MustCompile(`#EXT-X-TARGETDURATION:(\d{1,3})\s`)

// segmentWait returns how long a live playlist may take to show its next segment: a segment's length, and half
// that until it is read again.
func segmentWait(playlist string) time.Duration {
	seconds := 8
	if match := targetDuration.FindStringSubmatch(playlist); match != nil {
		seconds, _ = strconv.Atoi(match[1]) // It is a few digits.
	}
	return time.Duration(max(seconds, 1)) * time.Second * 3 / 2
}

var fragmentBrands = regexp.MustCompile(`iso[5-9]|dash|cmf[c2]`)

// fragmented reports whether this is MP4 in fragments: its header lists no frames, or names such a brand.
func (c httpCamera) fragmented() bool {
	brands := C.av_dict_get(c.format.metadata, cString("compatible_brands"), nil, 0)
	return brands != nil && (c.stream.nb_frames == 0 || fragmentBrands.MatchString(C.GoString(brands.value)))
}

func (c httpCamera) Segmented() bool { return c.formatName() == "hls" || c.fragmented() }

// Stamped is false for MJPEG, which has no timestamps. FFmpeg makes some up.
func (c httpCamera) Stamped() bool {
	return c.format.iformat.flags&C.AVFMT_NOTIMESTAMPS == 0 && !c.Still
}
