package video

/*
#cgo pkg-config: libheif
#include <libheif/heif.h>
#include "ffmpeg.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// isHEIF reports whether the open file is a HEIC or AVIF photo. Those come in tiles, and are turned by
// their container, and FFmpeg knows of neither. A video that was made from such photos may carry a copy
// of their brand, but has no stream that is a single picture.
func (in *Input) isHEIF() bool {
	brand := C.av_dict_get(in.format.metadata, cString("major_brand"), nil, 0)
	return brand != nil && slices.Contains([]string{"heic", "heix", "mif1", "avif"}, C.GoString(brand.value)) &&
		slices.ContainsFunc(in.streams(), func(s *C.AVStream) bool { return s.nb_frames == 1 })
}

func heifError(e C.struct_heif_error) error {
	if e.code == C.heif_error_Ok {
		return nil
	}
	return fmt.Errorf("the HEIF photo does not decode (%s)", strings.TrimSpace(C.GoString(e.message)))
}

// readHEIF returns a file's main picture, upright and in RGB.
func readHEIF(path string) (*C.AVFrame, error) {
	if path == Stdin {
		return nil, errors.New("a HEIC or AVIF photo cannot come through a pipe; give its path")
	}
	context := C.heif_context_alloc()
	defer C.heif_context_free(context)
	var handle *C.struct_heif_image_handle
	if err := heifError(C.heif_context_read_from_file(context, cString(path), nil)); err != nil {
		return nil, err
	} else if err := heifError(C.heif_context_get_primary_image_handle(context, &handle)); err != nil {
		return nil, err
	}
	defer C.heif_image_handle_release(handle)
	if int(C.heif_image_handle_get_width(handle))*int(C.heif_image_handle_get_height(handle)) > MaxPixels {
		return nil, errTooLarge
	}
	C.heif_context_get_security_limits(context).max_image_size_pixels = MaxPixels // for a tile that is larger than its picture says
	var image *C.struct_heif_image
	if err := heifError(C.heif_decode_image(handle, &image, C.heif_colorspace_RGB, C.heif_chroma_interleaved_RGB, nil)); err != nil {
		return nil, err
	}
	defer C.heif_image_release(image)

	frame := C.av_frame_alloc()
	frame.format, frame.width, frame.height = C.AV_PIX_FMT_RGB24, C.heif_image_get_primary_width(image), C.heif_image_get_primary_height(image)
	if err := check(C.av_frame_get_buffer(frame, 0)); err != nil {
		freeFrame(frame)
		return nil, err
	}
	var stride C.int
	pixels := C.heif_image_get_plane_readonly(image, C.heif_channel_interleaved, &stride)
	C.av_image_copy_plane(frame.data[0], frame.linesize[0], pixels, stride, 3*frame.width, frame.height)
	return frame, nil
}
