package video

// #include "ffmpeg.h"
import "C"

import (
	"errors"
	"fmt"
	"io"
	"syscall"
	"unsafe"

	"mien/codecs"
)

// MaxPixels is the largest frame that is decoded.
const MaxPixels = 128_000_000

var errTooLarge = fmt.Errorf("its frames have more than the limit of %d million pixels", MaxPixels/1_000_000)

// Decoder turns an input's packets into frames. It is for one goroutine at a time.
type Decoder struct {
	codec  *C.AVCodecContext
	scaler *C.struct_SwsContext
	// What the container says; a frame's own word goes before it.
	display  [9]int32
	aspect   float64
	interval float64
}

// NewDecoder returns a decoder for the input's track. Each thread beyond the first delays the frames by one.
func (in *Input) NewDecoder(threads int) (*Decoder, error) {
	parameters := in.stream.codecpar
	d, err := newDecoder(parameters, in.stream.time_base, threads)
	if err != nil {
		return nil, err
	}
	d.aspect = ratio(in.stream.sample_aspect_ratio)
	if rate := ratio(C.av_guess_frame_rate(in.format, in.stream, nil)); rate > 0 {
		d.interval = 1 / rate
	}
	if side := C.av_packet_side_data_get(parameters.coded_side_data, parameters.nb_coded_side_data, C.AV_PKT_DATA_DISPLAYMATRIX); side != nil {
		d.display = *(*[9]int32)(unsafe.Pointer(side.data))
	}
	return d, nil
}

func newDecoder(parameters *C.AVCodecParameters, timeBase C.AVRational, threads int) (*Decoder, error) {
	codec := C.avcodec_find_decoder(parameters.codec_id)
	if codec == nil {
		return nil, fmt.Errorf("there is no decoder for its video format (%s)", C.GoString(C.avcodec_get_name(parameters.codec_id)))
	}
	if int(parameters.width)*int(parameters.height) > MaxPixels {
		return nil, errTooLarge
	}
	d := &Decoder{codec: C.avcodec_alloc_context3(codec), interval: 1.0 / 25}
	err := check(C.avcodec_parameters_to_context(d.codec, parameters))
	if err == nil {
		d.codec.pkt_timebase, d.codec.thread_count, d.codec.max_pixels = timeBase, C.int(threads), MaxPixels
		d.codec.flags |= C.AV_CODEC_FLAG_COPY_OPAQUE
		err = check(C.avcodec_open2(d.codec, codec, nil))
	}
	if err != nil {
		d.Close()
		return nil, fmt.Errorf("its decoder does not start: %w", err)
	}
	return d, nil
}

// Close frees the decoder. Its frames stay valid.
func (d *Decoder) Close() {
	codec := d.codec
	C.avcodec_free_context(&codec)
	C.sws_freeContext(d.scaler)
}

// Send takes a packet, once Receive has no more to give, and frees it. The packet's frame will carry the tag.
func (d *Decoder) Send(p Packet, tag int64) error {
	defer p.Free()
	p.packet.opaque_ref = C.av_buffer_alloc(8)
	*(*int64)(unsafe.Pointer(p.packet.opaque_ref.data)) = tag
	return check(C.avcodec_send_packet(d.codec, p.packet))
}

// drain says that no packet follows, so that Receive gives the frames that were held back.
func (d *Decoder) drain() error { return check(C.avcodec_send_packet(d.codec, nil)) }

// Reset forgets the packets sent so far.
func (d *Decoder) Reset() { C.avcodec_flush_buffers(d.codec) }

// Frame is a decoded frame. Its holder calls either Picture or Free.
type Frame struct {
	// Stamp is the time at which to show it, in seconds on the source's clock, if Stamped.
	Stamp   float64
	Stamped bool
	// Interval is the nominal time to the next frame.
	Interval float64
	// Damaged is set where the decoder had to guess a part of the picture.
	Damaged bool
	Tag     int64
	// Skipped is set for a frame that was not decoded. It has only its times, and no picture.
	Skipped bool

	frame   *C.AVFrame
	decoder *Decoder
}

// Receive returns the next frame, in the order of showing, or nil if it needs another packet first.
func (d *Decoder) Receive() (*Frame, error) {
	frame := C.av_frame_alloc()
	f := &Frame{frame: frame, decoder: d, Interval: d.interval}
	if err := check(C.avcodec_receive_frame(d.codec, frame)); err != nil {
		f.Free()
		if errors.Is(err, syscall.EAGAIN) || errors.Is(err, io.EOF) {
			return nil, nil
		}
		return nil, err
	}
	f.Stamp = float64(frame.best_effort_timestamp) * ratio(d.codec.pkt_timebase)
	f.Stamped = frame.best_effort_timestamp != C.AV_NOPTS_VALUE
	f.Damaged = frame.decode_error_flags != 0 || frame.flags&C.AV_FRAME_FLAG_CORRUPT != 0
	if frame.opaque_ref != nil {
		f.Tag = *(*int64)(unsafe.Pointer(frame.opaque_ref.data))
	}
	return f, nil
}

// Free releases the frame.
func (f *Frame) Free() { freeFrame(f.frame) }

func freeFrame(frame *C.AVFrame) { C.av_frame_free(&frame) }

// Picture moves the frame's pixels and size to into. Its decoder must still be open.
func (f *Frame) Picture(into *codecs.Frame) error {
	toStored, width, height := f.upright()
	frame, err := f.decoder.planar(f.frame)
	if err != nil {
		return err
	}
	into.Width, into.Height, into.Picture = width, height, picture(frame, toStored)
	return nil
}
