package expression

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
	"mien/models/imaging"
)

// landmarksAt returns those of a face with its eyes and mouth at a framing's anchors, once they are mapped.
func landmarksAt(framing string, toFrame codecs.Affine) codecs.Floats {
	landmarks := make(codecs.Floats, 2*codecs.LandmarkPoints)
	for i, anchor := range framings[framing] {
		at := toFrame.Apply(codecs.Point{X: real(anchor), Y: imag(anchor)})
		for _, l := range corners[i] {
			landmarks[2*l] = float32(at.X)
			landmarks[2*l+1] = float32(at.Y)
		}
	}
	return landmarks
}

func TestCropHasTheMouthWhereItsViewSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		view := View{
			Size:    rapid.IntRange(64, 130).Draw(t, "size"),
			Colour:  rapid.Bool().Draw(t, "colour"),
			Framing: rapid.SampledFrom(Framings()).Draw(t, "framing"),
			Margin:  rapid.Float64Range(-0.1, 0.5).Draw(t, "margin"),
		}
		turn := codecs.Rotation(rapid.Float64Range(-3, 3).Draw(t, "turn"))
		landmarks := landmarksAt(view.Framing, codecs.Shift(-0.5, -0.5).Then(turn).Then(codecs.Affine{100, 0, 128, 0, 100, 128}))
		picture := codecs.NewPlane(256, 256)
		for y := -3; y <= 3; y++ {
			copy(picture.Row(int(landmarks[2*48+1]) + y)[int(landmarks[2*48])-3:], bytes.Repeat([]byte{255}, 7))
		}
		crop, err := view.Cut(imaging.PictureOf(picture), landmarks)
		require.NoError(t, err)
		require.Len(t, crop.Pixels, view.Channels()*view.Size*view.Size)

		mouth, scale := framings[view.Framing][2], float64(view.Size)/(1+2*view.Margin)
		x, y := int((real(mouth)+view.Margin)*scale), int((imag(mouth)+view.Margin)*scale)
		for plane := range slices.Chunk(crop.Pixels, view.Size*view.Size) {
			require.Greater(t, plane[y*view.Size+x], byte(128))
			require.Zero(t, plane[(y-view.Size/8)*view.Size+x])
		}
	})
}

func TestAlignedFaceStandsInForAMissingCrop(t *testing.T) {
	face := imaging.Static(48, 48)
	crop, err := View{Size: 48, Colour: true, Framing: FER2013}.choose(face, []Crop{{View: Aligned(48)}})
	require.NoError(t, err)
	require.Equal(t, bytes.Repeat(face.Pix, 3), crop.Pixels)

	wide, err := View{Size: 96, Framing: FER2013, Margin: 0.5}.choose(face, nil)
	require.NoError(t, err)
	require.Equal(t, face.Row(10), wide.Pixels[(24+10)*96+24:][:48])
}
