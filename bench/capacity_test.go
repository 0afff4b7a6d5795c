package bench

import (
	"math/bits"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSearchFindsTheEdgeFromAnyGuess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		most, edge, guess := rapid.IntRange(1, 300).Draw(t, "most"), rapid.IntRange(0, 400).Draw(t, "edge"), rapid.IntRange(1, 400).Draw(t, "guess")
		tried := map[int]bool{}
		got, err := search(guess, most, func(n int) (bool, error) {
			require.True(t, n >= 1 && n <= most && !tried[n])
			tried[n] = true
			return n <= edge, nil
		})
		require.NoError(t, err)
		require.Equal(t, min(edge, most), got)
		require.True(t, (got == 0 || tried[got]) && (got == most || tried[got+1]))
		require.LessOrEqual(t, len(tried), 2*bits.Len(uint(most))+1)
	})
}
