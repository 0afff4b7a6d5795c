package dataset

import (
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
)

func TestAddTakesOnlyTrainingFacesAndMatchesLabelsByName(t *testing.T) {
	set := &Set{Name: "first", Labels: []string{"a", "b", "c"}, Size: 48}
	sample := Sample{Votes: codecs.Floats{0.75, 0.25}, Subject: "p"}
	other := &Set{Name: "other", Labels: []string{"c", "a"}, Size: 48, Train: []Sample{sample}, Test: []Sample{sample}}
	require.NoError(t, set.Add(other))
	require.Equal(t, []Sample{{Votes: codecs.Floats{0.25, 0, 0.75}, Subject: "other/p"}}, set.Train)
	require.Empty(t, set.Test)

	other.Labels[0] = "d"
	require.ErrorContains(t, set.Add(other), `other has the label "d"`)
	other.Size = 64
	require.ErrorContains(t, set.Add(other), "64 pixels")
}
