// Package imaging crops, turns and shrinks images, on OpenCV.
package imaging

import (
	"errors"
	"image"
	"image/color"
	"math"

	"gocv.io/x/gocv"

	"mien/codecs"
)

// Warp fills dst from src; toSrc maps a point of dst to src. It shrinks by averaging areas, until
// less than a factor of two is left to interpolate. Beyond src, the nearest pixel repeats.
func Warp(dst, src codecs.Plane, toSrc codecs.Affine) error {
	const almostTwo = 1.999
	tile := 1
	for zoom := toSrc.Zoom(); zoom > almostTwo && 2*tile <= min(src.Width, src.Height); zoom /= 2 {
		tile *= 2
	}
	covered := toSrc.Cover(codecs.Box{W: float64(dst.Width), H: float64(dst.Height)})
	if !(math.Abs(covered.X+covered.Y)+covered.W+covered.H < math.MaxInt32) { // OpenCV would abort the process.
		return errors.New("a crop lies at no real place")
	}
	left, right := tiles(covered.X, covered.W, tile, src.Width)
	top, bottom := tiles(covered.Y, covered.H, tile, src.Height)
	source, err := view(src, image.Rect(left, top, right, bottom))
	if err != nil {
		return err
	}
	defer source.Close()
	part := source.Mat
	for n := tile; n > 1; n /= 2 { // OpenCV halves much faster than it shrinks by any other factor.
		half := gocv.NewMat()
		defer half.Close()
		err := gocv.Resize(part, &half, image.Pt(part.Cols()/2, part.Rows()/2), 0, 0, gocv.InterpolationArea)
		if err != nil {
			return err
		}
		part = half
	}

	// OpenCV counts from the centre of the first pixel.
	toPart := codecs.Shift(0.5, 0.5).Then(toSrc).Then(codecs.Shift(float64(-left), float64(-top))).
		Then(codecs.Scaling(1/float64(tile), 1/float64(tile))).Then(codecs.Shift(-0.5, -0.5))
	matrix := gocv.NewMatWithSize(2, 3, gocv.MatTypeCV64F)
	defer matrix.Close()
	values, err := matrix.DataPtrFloat64()
	if err != nil {
		return err
	}
	copy(values, toPart[:])
	out, err := View(dst)
	if err != nil {
		return err
	}
	defer out.Close()
	return gocv.WarpAffineWithParams(part, &out.Mat, matrix, image.Pt(dst.Width, dst.Height),
		gocv.InterpolationLinear|gocv.WarpInverseMap, gocv.BorderReplicate, color.RGBA{})
}

// tiles returns the whole tiles of a side that cover a span and its neighbours: one at least.
func tiles(start, length float64, tile, side int) (from, to int) {
	count, size := float64(side/tile), float64(tile)
	first := min(max(math.Floor(start/size)-1, 0), count-1)
	last := min(max(math.Ceil((start+length)/size)+1, first+1), count)
	return int(first) * tile, int(last) * tile
}
