package descriptor

import (
	"image"

	"gocv.io/x/gocv"

	"mien/codecs"
	"mien/models/imaging"
)

// Canny is 1 on the face's edges and 0 elsewhere: a 3×3 Gaussian, Sobel gradients, thinning, and
// hysteresis between two thresholds.
func Canny(face codecs.Plane, out []float32) error {
	const weak, strong = 60, 140
	grey, err := imaging.View(face)
	if err != nil {
		return err
	}
	defer grey.Close()
	smooth, edges := gocv.NewMat(), gocv.NewMat()
	defer smooth.Close()
	defer edges.Close()
	if err := gocv.GaussianBlur(grey.Mat, &smooth, image.Pt(3, 3), 0, 0, gocv.BorderDefault|gocv.BorderIsolated); err != nil {
		return err
	}
	if err := gocv.Canny(smooth, &edges, weak, strong); err != nil {
		return err
	}
	marks, err := edges.DataPtrUint8()
	for i, mark := range marks {
		out[i] = float32(mark & 1)
	}
	return err
}
