package train

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/models/nn"
)

func TestEachViewIsTaughtTheOthersAnswer(t *testing.T) {
	require.Equal(t, []int{7, 7, 2, 2}, twice([]int{7, 2}))
	loss := agreement(&nn.Layer{Shape: nn.Shape{C: 2, H: 1, W: 1}}, 4, 1)
	three := float32(math.Log(3))
	loss.Seen([]float32{0, 0, three, 0, 0, three, 5, 5})
	require.InDeltaSlice(t, []float32{0.75, 0.25, 0.5, 0.5, 0.5, 0.5, 0.25, 0.75}, loss.Targets, 1e-6)
}
