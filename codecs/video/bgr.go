package video

// #include "ffmpeg.h"
import "C"

import (
	"unsafe"

	"mien/codecs"
)

func bytesOf(pixels []byte) *C.uint8_t { return (*C.uint8_t)(unsafe.SliceData(pixels)) }

// BGR returns a picture as it is stored, with three bytes a pixel. Its rows are padded to so many columns.
func BGR(p *codecs.Picture) (pixels []byte, columns int, err error) {
	format := map[[2]int]C.enum_AVPixelFormat{
		{1, 1}: C.AV_PIX_FMT_YUV444P, {2, 1}: C.AV_PIX_FMT_YUV422P, {2, 2}: C.AV_PIX_FMT_YUV420P,
		{1, 2}: C.AV_PIX_FMT_YUV440P, {4, 1}: C.AV_PIX_FMT_YUV411P, {4, 4}: C.AV_PIX_FMT_YUV410P,
	}[[2]int{p.ChromaX, p.ChromaY}]
	matrix, full := map[float32]C.int{red601: C.SWS_CS_ITU601, red709: C.SWS_CS_ITU709, red2020: C.SWS_CS_BT2020}[p.Colour.Kr], C.int(0)
	if p.Colour.FullRange {
		full = 1
	}
	columns = (p.Y.Width + 31) &^ 31 // FFmpeg writes whole vectors.
	pixels = make([]byte, 3*columns*(p.Y.Height+1))
	strides := [3]C.int{C.int(p.Y.Stride), C.int(p.U.Stride), C.int(p.V.Stride)}
	err = check(C.mien_to_bgr(bytesOf(pixels), C.int(p.Y.Width), C.int(p.Y.Height), bytesOf(p.Y.Pix), bytesOf(p.U.Pix), bytesOf(p.V.Pix), &strides[0], format, matrix, full))
	return pixels, columns, err
}
