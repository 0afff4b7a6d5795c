package monitor

import (
	"mien/codecs"
	"mien/codecs/video"
	"mien/models/imaging"
)

// previewSide is the most pixels along a preview's long side.
const previewSide = 640

// preview returns an upright JPEG of a frame, which is small enough for a message and cheap enough for each second.
// It stays in YUV, and so takes every camera's colours for those of BT.601, which shifts hues a little.
func preview(f *codecs.Frame) ([]byte, error) {
	p := f.Picture
	zoom := max(float64(max(f.Width, f.Height))/previewSide, 1)
	// The chroma planes have half the luma's width and height.
	width := max(int(float64(f.Width)/zoom/2), 1)
	height := max(int(float64(f.Height)/zoom/2), 1)
	toFrame := codecs.Scaling(float64(f.Width)/float64(2*width), float64(f.Height)/float64(2*height))
	luma, err := imaging.Grey(p, toFrame, 2*width, 2*height)
	if err != nil {
		return nil, err
	}

	toChroma := codecs.Scaling(2, 2).Then(toFrame).Then(p.ToStored).
		Then(codecs.Scaling(1/float64(p.ChromaX), 1/float64(p.ChromaY)))
	var chroma [2]codecs.Plane
	for i, stored := range []codecs.Plane{p.U, p.V} {
		chroma[i] = codecs.NewPlane(width, height)
		if err := imaging.Warp(chroma[i], stored, toChroma); err != nil {
			return nil, err
		}
		if !p.Colour.FullRange {
			stretch(chroma[i])
		}
	}
	return video.JPEG(luma, chroma[0], chroma[1])
}

// stretch takes chroma from the range 16 to 240 to the full one.
func stretch(chroma codecs.Plane) {
	for i, value := range chroma.Pix {
		chroma.Pix[i] = byte(min(max(128+(int(value)-128)*255/224, 0), 255))
	}
}
