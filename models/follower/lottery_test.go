package follower

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLotteryDrawsByWeight(t *testing.T) {
	const draws = 10_000
	lottery, random := NewLottery([]float64{1, 0, 6, 3}), rand.New(rand.NewPCG(1, 0))
	shares := make([]float64, 4)
	for range draws {
		shares[lottery.Draw(random)] += 1.0 / draws
	}
	require.InDeltaSlice(t, []float64{0.1, 0, 0.6, 0.3}, shares, 0.015)
	require.Zero(t, shares[1])
}
