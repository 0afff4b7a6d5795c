package face

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"mien/codecs"
	"mien/models/imaging"
	"mien/models/inference"
)

const (
	eyeSize = 64
	// eyeMargin is the side of the iris network's input over the width of the eye.
	eyeMargin = 2.3
	// An eye that is open by less than this share of its width is shut.
	shut = 0.17
	// eyeRadius is from the eyeball's centre to the iris, in millimetres.
	eyeRadius = 11
)

// eyeball is the centre of an eye from the middle of its corners, in millimetres and in the head's
// frame. y makes the mean gaze of the London Set's neutral photos meet the lens.
var eyeball = r3.Vec{Y: -2.1, Z: 6}

// Iris is Google's iris network. It is safe for concurrent use.
type Iris struct{ session *inference.Session }

// OpenIris loads the network.
func OpenIris(device inference.Device) (*Iris, error) {
	session, err := open("iris", device, "contours", "iris")
	return &Iris{session}, err
}

// Close frees the network.
func (n *Iris) Close() { n.session.Close() }

// Gaze returns the yaw and pitch of the eyes, from the camera's axis and with the signs of a pose.
// It returns nil while they are shut.
func (n *Iris) Gaze(h Head, patch *codecs.Patch, l Lens) (codecs.Floats, error) {
	// The network knows the eye on the image's left. Running from the outer corner mirrors the other.
	eyes := [2]struct {
		outer, inner int
		side         float64
	}{{33, 133, 1}, {263, 362, -1}}
	var input [1]inference.Tensor
	var outputs [2]inference.Tensor
	input[0].ResizeBytes(len(eyes), 3, eyeSize, eyeSize)
	outputs[0].Resize(len(eyes), 3*71, 1, 1)
	outputs[1].Resize(len(eyes), 3*5, 1, 1)
	var toFrame [2]codecs.Affine
	crop := codecs.NewPlane(eyeSize, eyeSize)
	for i, eye := range eyes {
		outer, inner := h.mesh.Point(eye.outer), h.mesh.Point(eye.inner)
		width := r3.Norm(r3.Sub(vector(h.mesh, eye.outer), vector(h.mesh, eye.inner)))
		view := Region{outer.Mid(inner), eyeMargin * width, slope(outer, inner)}.View(eyeSize).ToFrame
		toFrame[i] = codecs.Shift(0, -eyeSize/2).Then(codecs.Scaling(1, eye.side)).Then(codecs.Shift(0, eyeSize/2)).Then(view)
		if err := imaging.Warp(crop, patch.Grey, toFrame[i].Then(patch.ToFrame.Inverse())); err != nil {
			return nil, err
		}
		for channel := range slices.Chunk(input[0].Samples(i, 1).Bytes, len(crop.Pix)) {
			copy(channel, crop.Pix)
		}
	}
	if err := n.session.Run(input[:], outputs[:]); err != nil {
		return nil, err
	}

	var look codecs.Point // where the irises are on their eyeballs, from -1 to 1
	open, perMillimetre, centre := 0.0, h.span/eyeSpan, h.turn.MulVec(eyeball)
	for i := range eyes {
		contour, iris := codecs.Mesh{Floats: outputs[0].Sample(i)}, codecs.Mesh{Floats: outputs[1].Sample(i)}
		open += contour.Point(4).Distance(contour.Point(12)) / (eyeSize / eyeMargin) / 2
		middle, pupil := toFrame[i].Apply(contour.Point(0).Mid(contour.Point(8))), toFrame[i].Apply(iris.Point(0))
		look.X += ((pupil.X-middle.X)/perMillimetre - centre.X) / eyeRadius / 2
		look.Y += ((pupil.Y-middle.Y)/perMillimetre - centre.Y) / eyeRadius / 2
	}
	if open < shut {
		return nil, nil
	}
	toward, at := math.Sqrt(max(1-look.X*look.X-look.Y*look.Y, 0)), h.eyes(l)
	return codecs.Floats{
		degrees(-look.X, toward) + degrees(at.X, l.Focal),
		degrees(-look.Y, math.Hypot(look.X, toward)) + degrees(at.Y, math.Hypot(at.X, l.Focal)),
	}, nil
}
