package detect

import (
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/stages/decode"
)

func TestDistantFacesOfACrowdAreFoundInItsFirstFrame(t *testing.T) {
	s := newStudio(t)
	group, err := decode.OneFrame(t.Context(), kit.Sample(t, kit.Group), 0)
	require.NoError(t, err)
	defer group.DropPicture()

	missed := 0
	for _, shrunk := range []float64{4.5, 4.75, 5} { // The five faces have about 23 pixels.
		view, err := viewOf(group.Picture, codecs.Scaling(shrunk, shrunk), 1280, 720)
		require.NoError(t, err)
		f := view.frame(0)
		first := (&scout{networks: s.detector.networks}).process([]*codecs.Frame{f})[0]
		require.NoError(t, first.err)
		require.Len(t, s.verified(f, first.found), 5, shrunk)

		usual, err := search(s.detector.networks, f, []codecs.Box{whole(f)}, Filter{}.Smallest(f))
		require.NoError(t, err)
		missed += 5 - len(s.verified(f, usual))
	}
	require.Positive(t, missed, "The pictures must have faces that the usual search misses.")
}

func TestSearchIsFinerOnlyWhileThereIsACrowd(t *testing.T) {
	at := func(pts float64) *codecs.Frame { return &codecs.Frame{PTS: pts, Width: 1920, Height: 1080} }
	distant := face.Detection{Box: codecs.Box{W: 50, H: 50}, Score: 0.8}
	doubtful := face.Detection{Box: distant.Box, Score: 0.3}
	near := face.Detection{Box: codecs.Box{W: 90, H: 90}, Score: 0.9}
	pair := []face.Detection{distant, distant}

	var c crowd
	require.False(t, c.notice(at(0), []face.Detection{distant, doubtful, near, near}))
	require.InDelta(t, 68.6, c.smallest(at(1)), 0.1)
	require.True(t, c.notice(at(1), pair))
	require.InDelta(t, 48, c.smallest(at(2)), 0.1)
	require.False(t, c.notice(at(1+wholeEvery), pair), "The search is finer already.")
	require.InDelta(t, 48, c.smallest(at(1+2*wholeEvery)), 0.1)
	require.InDelta(t, 68.6, c.smallest(at(1+3*wholeEvery)), 0.1)

	chosen := crowd{filter: Filter{MinFace: 60}}
	require.False(t, chosen.notice(at(0), pair))
	require.InDelta(t, 60, chosen.smallest(at(1)), 0.1)
}
