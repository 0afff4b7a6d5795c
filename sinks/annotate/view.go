package annotate

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"runtime"

	"gocv.io/x/gocv"

	"mien/codecs"
	"mien/codecs/video"
)

// View returns width×height pixels of a frame in OpenCV's order of blue, green and red, and black where
// there is none of it. toView maps a point of the upright frame. The caller closes the result.
func View(f *codecs.Frame, toView codecs.Affine, width, height int) (gocv.Mat, error) {
	pixels, columns, err := video.BGR(f.Picture)
	if err != nil {
		return gocv.Mat{}, err
	}
	defer runtime.KeepAlive(pixels) // OpenCV reads them in place.
	padded, err := gocv.NewMatFromBytes(f.Picture.Y.Height, columns, gocv.MatTypeCV8UC3, pixels)
	if err != nil {
		return padded, err
	}
	defer padded.Close()
	stored := padded.Region(image.Rect(0, 0, f.Picture.Y.Width, f.Picture.Y.Height))
	defer stored.Close()
	// OpenCV counts from the centre of the first pixel.
	toStored := codecs.Shift(0.5, 0.5).Then(toView.Inverse()).Then(f.Picture.ToStored).Then(codecs.Shift(-0.5, -0.5))
	if toStored == codecs.Shift(0, 0) && width == stored.Cols() && height == stored.Rows() {
		return stored.Clone(), nil
	}
	matrix, view := gocv.NewMatWithSize(2, 3, gocv.MatTypeCV64F), gocv.NewMat()
	defer matrix.Close()
	for i, v := range toStored {
		matrix.SetDoubleAt(i/3, i%3, v)
	}
	return view, gocv.WarpAffineWithParams(stored, &view, matrix, image.Pt(width, height),
		gocv.InterpolationLinear|gocv.WarpInverseMap, gocv.BorderConstant, color.RGBA{})
}

// Portrait returns a small JPEG of a face in a frame.
func Portrait(f *codecs.Frame, box codecs.Box) ([]byte, error) {
	const side, fine = 192, 3
	zoom := fine * side / (1.3 * max(box.W, box.H))
	centre := box.Centre()
	aboutCentre := codecs.Shift(-centre.X, -centre.Y).Then(codecs.Scaling(zoom, zoom))
	view, err := View(f, aboutCentre.Then(codecs.Shift(fine*side/2, fine*side/2)), fine*side, fine*side)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	if err := gocv.Resize(view, &view, image.Pt(side, side), 0, 0, gocv.InterpolationArea); err != nil {
		return nil, err
	}
	picture, err := view.ToImage()
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = jpeg.Encode(&file, picture, nil)
	return file.Bytes(), err
}
