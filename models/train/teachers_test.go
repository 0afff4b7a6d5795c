package train

import (
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
)

func TestTeachersShareOutTheVotesOfTheLabelsThatTheyHave(t *testing.T) {
	answer, places := codecs.Floats{0.1, 0.6, 0.3}, []int{2, -1, 0}
	require.InDeltaSlice(t, []float32{0.75, 0, 0.25}, translate(answer, places, codecs.Floats{0, 0, 1}), 1e-6)
	require.InDeltaSlice(t, []float32{0.15, 0.8, 0.05}, translate(answer, places, codecs.Floats{0.2, 0.8, 0}), 1e-6)
	require.Equal(t, codecs.Floats{1, 0, 0}, translate(codecs.Floats{0, 1, 0}, places, codecs.Floats{1, 0, 0}))
}
