package signature_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/models/face"
	"mien/models/signature"
)

func TestLossHasItsGradient(t *testing.T) {
	const size, step = face.SignatureValues + 5, 0.01
	random := rand.New(rand.NewPCG(1, 1))
	answer, target, gradient := make([]float32, size), make([]float32, size), make([]float32, size)
	for i := range answer {
		answer[i] = float32(random.NormFloat64())
	}
	target[size-2] = 1
	signature.Loss(answer, target, gradient)
	for i, v := range answer {
		lossAt := func(moved float32) float32 {
			answer[i] = moved
			defer func() { answer[i] = v }()
			return signature.Loss(answer, target, make([]float32, size))
		}
		require.InDelta(t, (lossAt(v+step)-lossAt(v-step))/(2*step), gradient[i], 1e-3, i)
	}
}
