package video

// #include "ffmpeg.h"
import "C"

import (
	"errors"
	"unsafe"

	"mien/codecs"
)

// JPEG encodes full-range planes in 4:2:0, at a middling quality. It is several times as fast as image/jpeg.
func JPEG(y, u, v codecs.Plane) ([]byte, error) {
	const quantiser = "5" // from 2, the finest, to 31
	start()
	encoder := C.avcodec_find_encoder(C.AV_CODEC_ID_MJPEG)
	if encoder == nil {
		return nil, errors.New("this FFmpeg has no JPEG encoder")
	}
	codec, frame, packet := C.avcodec_alloc_context3(encoder), C.av_frame_alloc(), C.av_packet_alloc()
	options := dictionary(map[string]string{"qmin": quantiser, "qmax": quantiser, "huffman": "default"})
	defer func() {
		C.av_dict_free(&options)
		C.av_packet_free(&packet)
		freeFrame(frame)
		C.avcodec_free_context(&codec)
	}()
	codec.width, codec.height = C.int(y.Width), C.int(y.Height)
	codec.pix_fmt = C.AV_PIX_FMT_YUV420P
	codec.color_range = C.AVCOL_RANGE_JPEG
	codec.time_base = C.AVRational{1, 1}
	frame.width, frame.height = codec.width, codec.height
	frame.format = C.AV_PIX_FMT_YUV420P
	if err := check(C.avcodec_open2(codec, encoder, &options)); err != nil {
		return nil, err
	}
	if err := check(C.av_frame_get_buffer(frame, 0)); err != nil {
		return nil, err
	}
	for i, plane := range []codecs.Plane{y, u, v} {
		C.av_image_copy_plane(frame.data[i], frame.linesize[i], bytesOf(plane.Pix), C.int(plane.Stride), C.int(plane.Width), C.int(plane.Height))
	}
	if err := check(C.avcodec_send_frame(codec, frame)); err != nil {
		return nil, err
	}
	if err := check(C.avcodec_receive_packet(codec, packet)); err != nil {
		return nil, err
	}
	return C.GoBytes(unsafe.Pointer(packet.data), packet.size), nil
}
