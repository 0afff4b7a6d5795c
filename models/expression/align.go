package expression

import (
	"math/cmplx"

	"mien/codecs"
	"mien/models/imaging"
)

// anchors are where FER2013's faces have the centres of the eyes and the mouth, as x + iy and as
// shares of the side. A model misreads faces that are framed otherwise.
var anchors = [3]complex128{(14.9 + 18.6i) / 48, (32.4 + 18.5i) / 48, (23.9 + 36.4i) / 48}

// corners are the landmarks at the two ends of each eye and of the mouth.
var corners = [3][2]int{{36, 39}, {42, 45}, {48, 54}}

// Align cuts a face out of a picture's luma, turned and scaled to bring its eyes and mouth closest to the
// anchors, at size×size pixels.
func Align(picture *codecs.Picture, landmarks codecs.Floats, size int) (*codecs.Patch, error) {
	pixel := 1 / float64(size)
	patch := &codecs.Patch{Grey: codecs.NewPlane(size, size), ToFrame: codecs.Scaling(pixel, pixel).Then(framing(landmarks))}
	// Cut at twice the size, so that the last step averages areas.
	large := codecs.NewPlane(2*size, 2*size)
	if err := imaging.Warp(large, picture.Y, codecs.Scaling(0.5, 0.5).Then(patch.ToFrame).Then(picture.ToStored)); err != nil {
		return nil, err
	}
	for y := range size {
		upper, lower := large.Row(2*y), large.Row(2*y+1)
		for x, row := 0, patch.Grey.Row(y); x < size; x++ {
			row[x] = byte((int(upper[2*x]) + int(upper[2*x+1]) + int(lower[2*x]) + int(lower[2*x+1]) + 2) / 4)
		}
	}
	imaging.ToFullRange(patch.Grey, picture.Colour)
	return patch, nil
}

// framing maps the unit square of an aligned face to the frame.
func framing(landmarks codecs.Floats) codecs.Affine {
	var marks [3]complex128
	var markCentre, anchorCentre complex128
	for i, ends := range corners {
		for _, l := range ends {
			marks[i] += complex(float64(landmarks[2*l]), float64(landmarks[2*l+1])) / 2
		}
		markCentre += marks[i] / 3
		anchorCentre += anchors[i] / 3
	}
	// The least-squares similarity is anchor = turn·mark + shift.
	var product, spread complex128
	for i := range marks {
		m := marks[i] - markCentre
		product += cmplx.Conj(m) * (anchors[i] - anchorCentre)
		spread += cmplx.Conj(m) * m
	}
	turn := product / spread
	shift := anchorCentre - turn*markCentre
	return codecs.Affine{real(turn), -imag(turn), real(shift), imag(turn), real(turn), imag(shift)}.Inverse()
}
