package expression

import (
	"math/cmplx"
	"slices"

	"mien/codecs"
	"mien/models/imaging"
)

// anchors are where faces have the centres of the eyes and the mouth, as x + iy and as shares of the side.
// A model misreads faces that are framed otherwise than those it learned from.
type anchors [3]complex128

// The names of the framings. All of Mien's own networks read FER2013's.
const (
	FER2013 = "fer2013"
	ArcFace = "arcface"
)

var framings = map[string]anchors{
	FER2013: {(14.9 + 18.6i) / 48, (32.4 + 18.5i) / 48, (23.9 + 36.4i) / 48},
	ArcFace: {(38.8 + 52.2i) / 112, (74.0 + 52.0i) / 112, (56.6 + 92.8i) / 112},
}

// corners are the landmarks at the two ends of each eye and of the mouth.
var corners = [3][2]int{{36, 39}, {42, 45}, {48, 54}}

// Align cuts a face out of a picture's luma, turned and scaled to bring its eyes and mouth closest to
// FER2013's anchors, at size×size pixels.
func Align(picture *codecs.Picture, landmarks codecs.Floats, size int) (*codecs.Patch, error) {
	toFrame := Aligned(size).onto(anchorsOf(landmarks))
	grey, err := cutGrey(picture, toFrame, size)
	return &codecs.Patch{Grey: grey, ToFrame: toFrame}, err
}

func cutGrey(picture *codecs.Picture, toFrame codecs.Affine, size int) (codecs.Plane, error) {
	grey := codecs.NewPlane(size, size)
	// Cut at twice the size, so that the last step averages areas.
	large := codecs.NewPlane(2*size, 2*size)
	if err := imaging.Warp(large, picture.Y, codecs.Scaling(0.5, 0.5).Then(toFrame).Then(picture.ToStored)); err != nil {
		return grey, err
	}
	for y := range size {
		upper, lower := large.Row(2*y), large.Row(2*y+1)
		for x, row := 0, grey.Row(y); x < size; x++ {
			row[x] = byte((int(upper[2*x]) + int(upper[2*x+1]) + int(lower[2*x]) + int(lower[2*x+1]) + 2) / 4)
		}
	}
	imaging.ToFullRange(grey, picture.Colour)
	brighten(grey)
	return grey, nil
}

// brighten scales the greys of a dim face up to those of the faces that models learn from. A model takes a faint
// smile for none.
func brighten(grey codecs.Plane) {
	const bright, mostGain = 200, 16
	if brightest := float64(slices.Max(grey.Pix)); brightest < bright {
		imaging.Relight(grey, 1, min(bright/brightest, mostGain))
	}
}

// anchorsOf returns the centres of a face's eyes and mouth, in pixels of the frame.
func anchorsOf(landmarks codecs.Floats) (marks anchors) {
	for i, ends := range corners {
		for _, l := range ends {
			marks[i] += complex(float64(landmarks[2*l]), float64(landmarks[2*l+1])) / 2
		}
	}
	return marks
}

// onto returns the map that turns, scales and shifts the anchors closest to some marks.
func (a anchors) onto(marks anchors) codecs.Affine {
	var markCentre, anchorCentre complex128
	for i := range marks {
		markCentre += marks[i] / 3
		anchorCentre += a[i] / 3
	}
	// The least-squares similarity is anchor = turn·mark + shift.
	var product, spread complex128
	for i := range marks {
		m := marks[i] - markCentre
		product += cmplx.Conj(m) * (a[i] - anchorCentre)
		spread += cmplx.Conj(m) * m
	}
	turn := product / spread
	shift := anchorCentre - turn*markCentre
	return codecs.Affine{real(turn), -imag(turn), real(shift), imag(turn), real(turn), imag(shift)}.Inverse()
}
