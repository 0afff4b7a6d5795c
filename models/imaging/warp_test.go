package imaging_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
	"mien/models/imaging"
)

// A ramp shows where each pixel was taken from, and stripes on it whether areas were averaged.
func TestWarpSamplesThePlaceThatItIsAskedFor(t *testing.T) {
	ramp := codecs.NewPlane(200, 200)
	for i := range ramp.Pix {
		ramp.Pix[i] = byte(i%200 + i/200%2*40)
	}
	rapid.Check(t, func(t *rapid.T) {
		zoom, angle := rapid.Float64Range(2, 9).Draw(t, "zoom"), rapid.Float64Range(-3, 3).Draw(t, "angle")
		view := codecs.Shift(-6, -6).Then(codecs.Scaling(zoom, zoom)).Then(codecs.Rotation(angle)).Then(codecs.Shift(101, 97))
		out := codecs.NewPlane(12, 12)
		require.NoError(t, imaging.Warp(out, ramp, view))
		for i, got := range out.Pix {
			require.InDelta(t, view.Apply(codecs.Point{X: float64(i%12) + 0.5, Y: float64(i/12) + 0.5}).X-0.5+20, got, 1.5)
		}
	})
}

func TestWarpRepeatsTheEdgeFarOutside(t *testing.T) {
	src, out := codecs.Plane{Pix: []byte{1, 9, 0}, Width: 2, Height: 1, Stride: 3}, codecs.NewPlane(2, 2)
	require.NoError(t, imaging.Warp(out, src, codecs.Scaling(50, 50).Then(codecs.Shift(900, -900))))
	require.Equal(t, []byte{9, 9, 9, 9}, out.Pix)
	require.Error(t, imaging.Warp(out, src, codecs.Shift(math.NaN(), 0)))
}
