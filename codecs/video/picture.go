package video

// #include "ffmpeg.h"
import "C"

import (
	"cmp"
	"fmt"
	"math"
	"unsafe"

	"mien/codecs"
)

// upright returns the size of the frame as it is meant to be seen, turned and with square pixels,
// and the map from there to the stored pixels.
func (f *Frame) upright() (toStored codecs.Affine, width, height int) {
	m := f.decoder.display
	if side := C.av_frame_get_side_data(f.frame, C.AV_FRAME_DATA_DISPLAYMATRIX); side != nil {
		m = *(*[9]int32)(unsafe.Pointer(side.data))
	}
	aspect := cmp.Or(f.decoder.aspect, ratio(f.frame.sample_aspect_ratio))
	if aspect < 0.1 || aspect > 10 {
		aspect = 1
	}
	show := codecs.Scaling(aspect, 1)
	if a, b, c, d := float64(m[0]), float64(m[1]), float64(m[3]), float64(m[4]); a*d != b*c {
		x, y := math.Hypot(a, b), math.Hypot(c, d)
		show = show.Then(codecs.Affine{a / x, c / y, 0, b / x, d / y, 0})
	}
	shown := show.Cover(codecs.Box{W: float64(f.frame.width), H: float64(f.frame.height)})
	return show.Then(codecs.Shift(-shown.X, -shown.Y)).Inverse(), int(max(math.Round(shown.W), 1)), int(max(math.Round(shown.H), 1))
}

// planar returns the frame as three 8-bit planes of YUV, which nearly all video already is. It frees
// the frame unless it returns it.
func (d *Decoder) planar(frame *C.AVFrame) (*C.AVFrame, error) {
	format := C.enum_AVPixelFormat(frame.format)
	layout := C.av_pix_fmt_desc_get(format)
	if layout.flags == C.AV_PIX_FMT_FLAG_PLANAR && layout.comp[0].depth == 8 && layout.comp[2].plane == 2 && frame.linesize[0] > 0 {
		return frame, nil
	}
	defer freeFrame(frame)

	out := C.av_frame_alloc()
	out.format, out.width, out.height = C.AV_PIX_FMT_YUV420P, frame.width, frame.height
	out.colorspace, out.color_range = frame.colorspace, frame.color_range
	if layout.flags&(C.AV_PIX_FMT_FLAG_RGB|C.AV_PIX_FMT_FLAG_PAL) != 0 || layout.nb_components < 3 {
		out.colorspace, out.color_range = C.AVCOL_SPC_BT470BG, C.AVCOL_RANGE_JPEG
	}
	d.scaler = C.sws_getCachedContext(d.scaler, frame.width, frame.height, format,
		out.width, out.height, C.AV_PIX_FMT_YUV420P, C.SWS_BILINEAR, nil, nil, nil)
	err := errInvalid
	if d.scaler != nil {
		var full C.int
		if out.color_range == C.AVCOL_RANGE_JPEG {
			full = 1
		}
		const unit = 1 << 16
		matrix := C.sws_getCoefficients(C.SWS_CS_ITU601)
		C.sws_setColorspaceDetails(d.scaler, matrix, full, matrix, full, 0, unit, unit)
		err = check(C.sws_scale_frame(d.scaler, out, frame))
	}
	if err != nil {
		freeFrame(out)
		return nil, fmt.Errorf("its %s pixels cannot be converted: %w", C.GoString(layout.name), err)
	}
	return out, nil
}

func picture(frame *C.AVFrame, toStored codecs.Affine) *codecs.Picture {
	layout := C.av_pix_fmt_desc_get(C.enum_AVPixelFormat(frame.format))
	x, y := 1<<layout.log2_chroma_w, 1<<layout.log2_chroma_h
	plane := func(i, x, y int) codecs.Plane {
		p := codecs.Plane{Width: (int(frame.width) + x - 1) / x, Height: (int(frame.height) + y - 1) / y, Stride: int(frame.linesize[i])}
		p.Pix = unsafe.Slice((*byte)(frame.data[i]), p.Height*p.Stride)
		return p
	}
	return &codecs.Picture{
		Y: plane(0, 1, 1), U: plane(1, x, y), V: plane(2, x, y), ChromaX: x, ChromaY: y,
		ToStored: toStored, Colour: colour(frame), Release: func() { freeFrame(frame) },
	}
}

// The share of red in luma, by each standard.
const red601, red709, red2020 = 0.299, 0.2126, 0.2627

func colour(frame *C.AVFrame) codecs.Colour {
	c := codecs.Colour{Kr: red601, Kb: 0.114, FullRange: frame.color_range == C.AVCOL_RANGE_JPEG}
	switch space := frame.colorspace; {
	case space == C.AVCOL_SPC_BT709, space == C.AVCOL_SPC_UNSPECIFIED && frame.height > 576: // as players guess
		c.Kr, c.Kb = red709, 0.0722
	case space == C.AVCOL_SPC_BT2020_NCL:
		c.Kr, c.Kb = red2020, 0.0593
	}
	return c
}
