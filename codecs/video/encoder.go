package video

// #include "ffmpeg.h"
import "C"

import (
	"errors"
	"io"
	"math"
	"strconv"
	"syscall"

	"mien/codecs"
)

// ticks is the parts of a second in which an MP4's times are kept.
const ticks = 90_000

// Style is a kind of video file.
type Style struct {
	encoder   string
	container string
	rate      int
	options   map[string]string
}

// ForBrowsers is an MP4 with its index first. Without a nominal rate, x264 would claim a level that no browser plays.
var ForBrowsers = Style{"libx264", "mp4", 30, map[string]string{
	"preset": "veryfast", "crf": "21", "movflags": "faststart",
}}

// Tool starts the name of the encoding tool in an MP4's index. A program that edits or copies the
// video puts its own name there.
const Tool = "Mien "

// LikeACamera is a raw stream of H.264, or else of H.265, at a steady bit rate and with a key frame
// after every so many frames.
func LikeACamera(h265 bool, fps, bitsPerSecond, keyEvery int) Style {
	bits := strconv.Itoa(bitsPerSecond)
	options := map[string]string{"b": bits, "maxrate": bits, "bufsize": bits, "g": strconv.Itoa(keyEvery)}
	if h265 {
		options["preset"] = "ultrafast"
		options["x265-params"] = "scenecut=0:open-gop=0:bframes=0:log-level=none"
		return Style{"libx265", "hevc", fps, options}
	}
	options["preset"] = "veryfast"
	options["x264-params"] = "scenecut=0:force-cfr=1"
	return Style{"libx264", "h264", fps, options}
}

// Encoder writes video in 4:2:0, with no B-frames.
type Encoder struct {
	format *C.AVFormatContext
	codec  *C.AVCodecContext
	scaler *C.struct_SwsContext
	frame  *C.AVFrame
	packet *C.AVPacket
	// step is the time between the last two frames, which the very last one is shown for too.
	step C.int64_t
}

// NewEncoder starts a file of an even width and height.
func NewEncoder(path string, style Style, width, height int) (*Encoder, error) {
	start()
	e := &Encoder{frame: C.av_frame_alloc(), packet: C.av_packet_alloc(), step: ticks / 25}
	e.frame.format = C.AV_PIX_FMT_YUV420P
	e.frame.width, e.frame.height = C.int(width), C.int(height)
	e.frame.pts = -1
	if err := e.open(path, style); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Encoder) open(path string, style Style) error {
	encoder := C.avcodec_find_encoder_by_name(cString(style.encoder))
	if encoder == nil {
		return errors.New("this FFmpeg has no " + style.encoder)
	}
	var format *C.AVFormatContext
	if err := check(C.avformat_alloc_output_context2(&format, nil, cString(style.container), cString("file:"+path))); err != nil {
		return err
	}
	e.format = format
	format.metadata = dictionary(map[string]string{"encoding_tool": Tool + codecs.Release()})
	c := C.avcodec_alloc_context3(encoder)
	e.codec = c
	c.width, c.height = e.frame.width, e.frame.height
	c.pix_fmt = C.AV_PIX_FMT_YUV420P
	c.time_base = C.AVRational{1, ticks}
	c.framerate = C.AVRational{C.int(style.rate), 1}
	c.colorspace = C.AVCOL_SPC_BT709
	c.color_primaries = C.AVCOL_PRI_BT709
	c.color_trc = C.AVCOL_TRC_BT709
	c.color_range = C.AVCOL_RANGE_MPEG
	c.thread_count = 0 // as many as there are cores
	c.max_b_frames = 0
	if format.oformat.flags&C.AVFMT_GLOBALHEADER != 0 {
		c.flags |= C.AV_CODEC_FLAG_GLOBAL_HEADER
	}
	options := dictionary(style.options)
	defer func() { C.av_dict_free(&options) }()
	stream := C.avformat_new_stream(format, nil)
	stream.time_base = c.time_base
	for _, step := range []func() C.int{
		func() C.int { return C.av_frame_get_buffer(e.frame, 0) },
		func() C.int { return C.avcodec_open2(c, encoder, &options) },
		func() C.int { return C.avcodec_parameters_from_context(stream.codecpar, c) },
		func() C.int { return C.avio_open(&format.pb, format.url, C.AVIO_FLAG_WRITE) },
		func() C.int { return C.avformat_write_header(format, &options) },
	} {
		if err := check(step()); err != nil {
			return err
		}
	}
	return nil
}

// Write adds a frame of blue, green and red bytes, to be shown from pts seconds on.
func (e *Encoder) Write(bgr []byte, pts float64) error {
	scaler := e.scaler
	err := check(C.mien_from_bgr(&scaler, e.frame, bytesOf(bgr)))
	e.scaler = scaler
	if err != nil {
		return err
	}
	next := max(C.int64_t(math.Round(pts*ticks)), e.frame.pts+1)
	if e.frame.pts >= 0 {
		e.step = next - e.frame.pts
	}
	e.frame.pts = next
	return e.encode(e.frame)
}

func (e *Encoder) encode(frame *C.AVFrame) error {
	err := check(C.avcodec_send_frame(e.codec, frame))
	for err == nil {
		err = check(C.avcodec_receive_packet(e.codec, e.packet))
		if errors.Is(err, syscall.EAGAIN) || errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			e.packet.duration = e.step
			err = check(C.av_interleaved_write_frame(e.format, e.packet))
		}
	}
	return err
}

// Finish writes the frames that were held back, and the index.
func (e *Encoder) Finish() error {
	if err := e.encode(nil); err != nil {
		return err
	}
	return errors.Join(check(C.av_write_trailer(e.format)), check(C.avio_closep(&e.format.pb)))
}

// Close frees the encoder.
func (e *Encoder) Close() {
	codec, packet := e.codec, e.packet
	if e.format != nil {
		C.avio_closep(&e.format.pb)
	}
	C.avformat_free_context(e.format)
	C.avcodec_free_context(&codec)
	C.av_packet_free(&packet)
	C.sws_freeContext(e.scaler)
	freeFrame(e.frame)
}
