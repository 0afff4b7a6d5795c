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

// Align cuts a face out of its patch, turned and scaled to bring its eyes and mouth closest to the
// anchors, at size×size pixels.
func Align(patch *codecs.Patch, landmarks codecs.Floats, size int) (codecs.Plane, error) {
	var marks [3]complex128
	var markCentre, anchorCentre complex128
	for i, ends := range corners {
		for _, l := range ends {
			marks[i] += complex(float64(landmarks[2*l]), float64(landmarks[2*l+1])) / 2
		}
		markCentre, anchorCentre = markCentre+marks[i]/3, anchorCentre+anchors[i]/3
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
	toFrame := codecs.Affine{real(turn), -imag(turn), real(shift), imag(turn), real(turn), imag(shift)}.Inverse()

	// Cut at twice the size, so that the last step averages areas.
	large, face := codecs.NewPlane(2*size, 2*size), codecs.NewPlane(size, size)
	pixel := 1 / float64(large.Width)
	if err := imaging.Warp(large, patch.Grey, codecs.Scaling(pixel, pixel).Then(toFrame).Then(patch.ToFrame.Inverse())); err != nil {
		return face, err
	}
	return face, imaging.Warp(face, large, codecs.Scaling(2, 2))
}
