package imaging

import (
	"sync"

	"mien/codecs"
)

// rgbScratch is the working memory of RGB.
type rgbScratch struct {
	cropper Cropper
	levels  []float32
}

var rgbScratches = sync.Pool{New: func() any { return new(rgbScratch) }}

// RGB returns a square view of a picture as red, green and blue planes that run from 0 to 255. toFrame
// maps a point of the view to the upright frame.
func RGB(p *codecs.Picture, toFrame codecs.Affine, size int) ([]byte, error) {
	even := size + size%2
	scratch := rgbScratches.Get().(*rgbScratch)
	defer rgbScratches.Put(scratch)
	if len(scratch.levels) != 3*even*even {
		scratch.levels = make([]float32, 3*even*even)
	}
	if err := scratch.cropper.Crop(scratch.levels, 0, 255, p, toFrame, even, even); err != nil {
		return nil, err
	}
	pixels := make([]byte, 0, 3*size*size)
	for channel := range 3 {
		for y := range size {
			for _, level := range scratch.levels[(channel*even+y)*even:][:size] {
				pixels = append(pixels, byte(level+0.5))
			}
		}
	}
	return pixels, nil
}
