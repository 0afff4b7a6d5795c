package imaging

import (
	"sync"

	"mien/codecs"
)

var croppers = sync.Pool{New: func() any { return new(Cropper) }}

// RGB returns a square view of a picture as red, green and blue planes that run from 0 to 255. toFrame
// maps a point of the view to the upright frame.
func RGB(p *codecs.Picture, toFrame codecs.Affine, size int) ([]byte, error) {
	cropper := croppers.Get().(*Cropper)
	defer croppers.Put(cropper)
	even := size + size%2
	padded := make([]byte, 3*even*even)
	if err := cropper.Crop(padded, p, toFrame, even, even); err != nil {
		return nil, err
	}
	pixels := padded[:0] // Each row moves up, over the padding of the rows before.
	for channel := range 3 {
		for y := range size {
			pixels = append(pixels, padded[(channel*even+y)*even:][:size]...)
		}
	}
	return pixels, nil
}
