package codecs

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLabelsMatchHoweverTheyAreSpelt(t *testing.T) {
	require.Equal(t, []string{"sadness", "bored"}, []string{UsualLabel("Sad"), UsualLabel("Bored")})
	require.Equal(t, 1, LabelIndex([]string{"sad", "Happy"}, "happiness"))
	require.Equal(t, 1, LabelIndex([]string{"happy", "happiness"}, "happiness"), "a stored model may have both")
	require.Equal(t, -1, LabelIndex([]string{"unhappy"}, "happiness"))
	require.True(t, DerivesValence([]string{"happy", "sad"}))
	require.False(t, DerivesValence([]string{"happy", "neutral"}))
}
