package imaging

import "mien/codecs"

// Grey returns a view of a picture's luma that runs from 0 to 255. toFrame maps a point of the view to
// the upright frame.
func Grey(p *codecs.Picture, toFrame codecs.Affine, width, height int) (codecs.Plane, error) {
	grey := codecs.NewPlane(width, height)
	err := Warp(grey, p.Y, toFrame.Then(p.ToStored))
	ToFullRange(grey, p.Colour)
	return grey, err
}

// ToFullRange makes luma with no gap between its rows run from 0 to 255.
func ToFullRange(luma codecs.Plane, colour codecs.Colour) {
	if colour.FullRange {
		return
	}
	for i, v := range luma.Pix {
		luma.Pix[i] = stretched[margin+int(v)]
	}
}

// PictureOf returns a colourless picture that shares the pixels of a plane.
func PictureOf(grey codecs.Plane) *codecs.Picture {
	neutral := codecs.Plane{Pix: []byte{128}, Width: 1, Height: 1, Stride: 1}
	return &codecs.Picture{
		Y: grey, U: neutral, V: neutral, ChromaX: grey.Width, ChromaY: grey.Height,
		ToStored: codecs.Shift(0, 0), Colour: codecs.Colour{Kr: 0.299, Kb: 0.114, FullRange: true},
	}
}
