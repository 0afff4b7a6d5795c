// Package video reads files and cameras through FFmpeg's libraries, and RTSP through gortsplib. Pictures stay
// in YUV, and FFmpeg's own log, which can hold passwords, is never printed.
package video

/*
#cgo CFLAGS: -std=gnu23
#cgo pkg-config: libavformat libavcodec libavutil libswscale libssl libcrypto
#include "ffmpeg.h"
*/
import "C"

import (
	"errors"
	"io"
	"sync"
	"syscall"
	"unsafe"
)

var start = sync.OnceFunc(func() { C.mien_start() })

var (
	errInvalid      = errors.New("invalid data")
	errUnauthorized = errors.New("the server returned 401 Unauthorized")
)

// check turns one of FFmpeg's return codes into an error.
func check(code C.int) error {
	switch {
	case code >= 0:
		return nil
	case code == C.AVERROR_EOF:
		return io.EOF
	case code == C.AVERROR_INVALIDDATA:
		return errInvalid
	case code == C.AVERROR_HTTP_UNAUTHORIZED:
		return errUnauthorized
	case code > -256:
		return syscall.Errno(-code)
	}
	var text [128]C.char
	C.av_strerror(code, &text[0], C.size_t(len(text)))
	return errors.New(C.GoString(&text[0]))
}

// cString returns s for the length of one call.
func cString(s string) *C.char { return (*C.char)(unsafe.Pointer(&append([]byte(s), 0)[0])) }

func ratio(r C.AVRational) float64 {
	if r.den == 0 {
		return 0
	}
	return float64(r.num) / float64(r.den)
}

// dictionary returns options for FFmpeg. The caller frees them.
func dictionary(options map[string]string) (d *C.AVDictionary) {
	for key, value := range options {
		C.av_dict_set(&d, cString(key), cString(value), 0)
	}
	return d
}
