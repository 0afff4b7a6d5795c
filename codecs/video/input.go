package video

// #include "ffmpeg.h"
import "C"

import (
	"context"
	"errors"
	"runtime"
	"runtime/cgo"
	"strings"
	"time"
	"unsafe"
)

// Input is the video track of an open file, or of a camera that FFmpeg reads. It is for one goroutine at a time.
type Input struct {
	// Still is set for an image.
	Still bool

	ctx    context.Context
	format *C.AVFormatContext
	file   *C.AVIOContext
	stream *C.AVStream
	watch  *C.mien_watch
	// timeout limits each call that waits for the network; 0 is no limit.
	timeout time.Duration
	unwatch func()
	// trust is nil for a file.
	trust *trust
}

func newInput(ctx context.Context, timeout time.Duration) *Input {
	start()
	in := &Input{ctx: ctx, timeout: timeout, watch: (*C.mien_watch)(C.av_mallocz(C.sizeof_mien_watch))}
	in.format = C.mien_new_format(in.watch)
	cancelled := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		C.mien_cancel(in.watch)
		close(cancelled)
	})
	in.unwatch = func() {
		if !stop() {
			<-cancelled
		}
	}
	return in
}

// wait makes a call that may block, until the context ends or the timeout passes.
func (in *Input) wait(call func() C.int) error {
	if in.timeout > 0 {
		in.watch.deadline = C.av_gettime_relative() + C.int64_t(in.timeout.Microseconds())
	}
	runtime.LockOSThread() // A TLS handshake finds its input by its thread.
	C.mien_attend(in.watch)
	err := check(call())
	C.mien_attend(nil)
	runtime.UnlockOSThread()
	switch {
	case err == nil:
		return nil
	case in.trust != nil && in.trust.refusal != nil:
		return in.trust.refusal
	case in.ctx.Err() != nil:
		return in.ctx.Err()
	case in.watch.expired != 0:
		return silence(in.timeout)
	}
	return err
}

// open reads the header, in the given format or else in the one that the data suggests.
func (in *Input) open(url string, format *C.AVInputFormat, options map[string]string) error {
	settings := dictionary(options)
	defer func() { C.av_dict_free(&settings) }()
	return in.wait(func() C.int {
		context := in.format
		code := C.avformat_open_input(&context, cString(url), format, &settings)
		in.format = context // freed and nil after a failure
		return code
	})
}

// probe reads ahead to learn what the header does not tell.
func (in *Input) probe() error {
	return in.wait(func() C.int { return C.avformat_find_stream_info(in.format, nil) })
}

// choose takes the largest video track, and of equals the first. Cover art is no video.
func (in *Input) choose() error {
	area := func(s *C.AVStream) int { return int(s.codecpar.width) * int(s.codecpar.height) }
	for _, s := range in.streams() {
		s.discard = C.AVDISCARD_ALL
		if s.codecpar.codec_type == C.AVMEDIA_TYPE_VIDEO && s.disposition&C.AV_DISPOSITION_ATTACHED_PIC == 0 &&
			(in.stream == nil || area(s) > area(in.stream)) {
			in.stream = s
		}
	}
	if in.stream == nil {
		return errors.New("it has no video track")
	}
	in.stream.discard = C.AVDISCARD_DEFAULT
	return nil
}

func (in *Input) formatName() string { return C.GoString(in.format.iformat.name) }

// complaint returns the first error that the demuxer has logged since the last call.
func (in *Input) complaint() string {
	text := C.GoString(&in.watch.complaint[0])
	in.watch.complaint[0] = 0
	return strings.TrimSpace(text)
}

// Close ends the input. Its packets and decoders stay valid.
func (in *Input) Close() {
	format, file := in.format, in.file
	_ = in.wait(func() C.int { // The goodbye of TLS can hang like any other call.
		C.avformat_close_input(&format)
		return C.avio_closep(&file)
	})
	in.unwatch()
	if in.trust != nil {
		cgo.Handle(in.watch.trust).Delete()
	}
	C.av_free(unsafe.Pointer(in.watch))
}

// Read returns the track's next packet, or io.EOF.
func (in *Input) Read() (Packet, error) {
	p := Packet{C.av_packet_alloc()}
	// One timeout spans the packets of other tracks, or a frozen picture with live sound would last for ever.
	err := in.wait(func() C.int { return C.mien_read(in.format, in.stream.index, p.packet) })
	if err != nil {
		p.Free()
		return Packet{}, err
	}
	p.packet.time_base = in.stream.time_base
	return p, nil
}

func (in *Input) streams() []*C.AVStream {
	return unsafe.Slice(in.format.streams, in.format.nb_streams)
}
