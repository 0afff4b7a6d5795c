package live_test

import (
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/internal/synthetic"
	"mien/sinks/live"
)

func TestStalledSubscriberHoldsNothingUpAndIsToldItsGap(t *testing.T) {
	const frames = 100_000
	feed, counted := live.NewFeed(codecs.Run{Labels: synthetic.Labels}), 0
	table, _ := codecs.TableNamed(feed.Run, "faces")
	stalled := feed.Subscribe(table, "a", func(rows int) { counted += rows })
	for i := range frames {
		face := synthetic.Face(1, codecs.Box{}, 0)
		require.NoError(t, feed.Write([]*codecs.Frame{synthetic.Frame("a", i, face), synthetic.Frame("b", i, face)}))
	}
	feed.Close()

	next, told := int64(0), 0
	require.NoError(t, stalled.Follow(t.Context(), func(record arrow.Record, missed int) error {
		require.Equal(t, next+int64(missed), record.Column(3).(*array.Int64).Value(0))
		next, told = next+int64(missed)+record.NumRows(), told+missed
		return nil
	}))
	require.Equal(t, int64(frames), next)
	require.Greater(t, told, frames/2)
	require.Equal(t, told, counted)
}
