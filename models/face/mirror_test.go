package face

import (
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
)

func TestEachPointHasOneTwin(t *testing.T) {
	midline := 0
	for i, twin := range twins() {
		require.Equal(t, i, twins()[twin], "point %d", i)
		if twin == i {
			midline++
		}
	}
	require.Equal(t, 28, midline)
	for left, right := range map[int]int{33: 263, 159: 386, 145: 374, 61: 291, 82: 312, 87: 317, 13: 13, 14: 14} {
		require.Equal(t, right, twins()[left])
	}
}

func TestMirroredMeanFaceIsTheMeanFace(t *testing.T) {
	mirrored := Moved(mean().mesh, codecs.Scaling(-2, 2))
	require.InDeltaSlice(t, mean().mesh.Floats, Moved(mirrored, codecs.Scaling(0.5, 0.5)).Floats, 0.06)
}
