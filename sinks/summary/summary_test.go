package summary_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/internal/synthetic"
	"mien/sinks/summary"
)

func TestEachPersonIsCountedOnce(t *testing.T) {
	// Each frame has a track and its person. Track 3 is recognised at once, and track 4 late.
	frames := [][2]int64{{1, 1}, {2, 2}, {3, 1}, {4, 4}, {4, 2}, {4, 2}, {5, 1}, {6, 6}}
	for from, want := range map[int][]int{0: {3, 6}, 2: {3, 4}, 5: {3, 3}, 7: {1, 1}} {
		tally := summary.New(synthetic.Labels)
		for i, ids := range frames[from:] {
			frame := synthetic.Frame("a.mp4", from+i, codecs.Face{Track: ids[0], Person: ids[1]})
			require.NoError(t, tally.Write([]*codecs.Frame{frame}))
		}
		require.Equal(t, want, []int{tally.People, tally.Tracks}, "a run that starts at frame %d", from)
	}
}
