package annotate

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
)

// blank is a video of so many frames with no pictures, at 25 a second.
func blank(count int64) Video {
	return func(yield func(*codecs.Frame, error) bool) {
		for i := range count {
			if !yield(&codecs.Frame{Index: i, PTS: float64(i) / 25}, nil) {
				return
			}
		}
	}
}

func covered(face codecs.Box, covers []codecs.Box) bool {
	return slices.ContainsFunc(covers, func(cover codecs.Box) bool { return cover.Intersect(face).Area() > 0.999*face.Area() })
}

// Faces move by up to a third of their size in each frame, and the search misses the first frames, the
// last ones, and one or two in a row between them.
func TestMovingFacesAreCoveredWhereTheSearchMissesThem(t *testing.T) {
	const frames = 40
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var places [frames][]codecs.Box
		var found [frames][]codecs.Box
		for person := range 1 + random.IntN(3) {
			size := 10 + 200*random.Float64()
			step := codecs.Shift(size*(random.Float64()-0.5)/1.5, size*(random.Float64()-0.5)/3)
			box := codecs.Box{X: 5000 * float64(person), W: size, H: size}
			for i := range frames {
				box = step.Cover(box)
				places[i] = append(places[i], box)
				if i >= 3 && i < frames-3 && (i%3 == 0 || random.IntN(2) == 0) {
					found[i] = append(found[i], box)
				}
			}
		}
		tracks, err := searchVideo(blank(frames), frames-1, func(frame *codecs.Frame, _ bool) ([]codecs.Box, error) {
			return found[frame.Index], nil
		})
		require.NoError(t, err)
		require.Len(t, tracks, len(places[0]))
		covers := newCovers(tracks)
		for i, faces := range places {
			boxes := covers.at(float64(i) / 25)
			for _, face := range faces {
				require.True(t, covered(face, boxes), "seed %d, frame %d", seed, i)
			}
		}
		require.Empty(t, covers.at(frames/25.0+reach))
	}
}

func TestEveryFrameIsSearchedAndLiesNearAThoroughSearch(t *testing.T) {
	var searched sync.Map
	face := codecs.Box{W: 10, H: 10}
	tracks, err := searchVideo(blank(100), 59, func(frame *codecs.Frame, thorough bool) ([]codecs.Box, error) {
		searched.Store(frame.Index, true)
		if thorough {
			return []codecs.Box{face}, nil
		}
		return nil, nil
	})
	require.NoError(t, err)
	require.Less(t, len(tracks[0]), 15)
	covers := newCovers(tracks)
	for i := range int64(100) {
		_, was := searched.Load(i)
		require.Equal(t, i < 60, was)
		require.True(t, i >= 60 || covered(face, covers.at(float64(i)/25)))
	}
}

func TestASearchThatFailsLeavesNoVideo(t *testing.T) {
	_, err := searchVideo(blank(9), 8, func(*codecs.Frame, bool) ([]codecs.Box, error) { return nil, errors.ErrUnsupported })
	require.ErrorIs(t, err, errors.ErrUnsupported)
	_, err = searchVideo(blank(9), 9, func(*codecs.Frame, bool) ([]codecs.Box, error) { return nil, nil })
	require.ErrorIs(t, err, ErrOtherVideo)
}

func TestEvidenceBearsBadFitsButNotOtherFootage(t *testing.T) {
	var e evidence
	require.True(t, e.enough(), "a video with no faces has none that are wrong")
	for i := range 1000 {
		e.add(i%3 == 0)
		require.False(t, e.lost())
	}
	require.True(t, e.enough())
	for range 60 {
		e.add(false)
	}
	require.True(t, e.lost())

	e = evidence{}
	e.add(false)
	require.False(t, e.enough())
}
