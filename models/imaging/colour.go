package imaging

import (
	"gocv.io/x/gocv"

	"mien/codecs"
)

// Colour returns a whole upright frame in OpenCV's order of blue, green and red. The caller closes it.
func Colour(f *codecs.Frame) (gocv.Mat, error) {
	width, height := f.Width+f.Width%2, f.Height+f.Height%2
	planes := make([]float32, 3*width*height)
	if err := new(Cropper).Crop(planes, 0.5, 255.5, f.Picture, codecs.Shift(0, 0), width, height); err != nil {
		return gocv.Mat{}, err
	}
	pixels := make([]byte, 0, 3*f.Width*f.Height)
	for y := range f.Height {
		for x := range f.Width {
			i, n := y*width+x, width*height
			pixels = append(pixels, byte(planes[2*n+i]), byte(planes[n+i]), byte(planes[i]))
		}
	}
	return gocv.NewMatFromBytes(f.Height, f.Width, gocv.MatTypeCV8UC3, pixels)
}
