package detect

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"
	"pgregory.net/rapid"

	"mien/codecs"
	"mien/stages"
)

// watched runs a few seconds of a scene past an onlooker, and returns each frame's faces.
func watched(networks *oracle, filter Filter, scene func(pts float64) []actor, onlooker Onlooker) (faces [][]codecs.Face) {
	stage := (&Detector{networks, semaphore.NewWeighted(2)}).Watched(onlooker, filter, stages.AlignedCut(8))
	var frames []*codecs.Frame
	for i := range 3 * fps {
		pts := float64(i) / fps
		picture := draw(0, scene(pts))
		picture.Release = func() {}
		networks.pictures.Store(picture, scene(pts))
		frames = append(frames, &codecs.Frame{PTS: pts, Width: frameWidth, Height: frameHeight, Picture: picture})
	}
	stage.Process(append(slices.Clone(frames), &codecs.Frame{End: &codecs.Outcome{}}))
	for _, f := range frames {
		faces = append(faces, f.Faces)
	}
	return faces
}

var leftThird = Zone{{X: 0, Y: 0}, {X: 0.33, Y: 0}, {X: 0.33, Y: 1}, {X: 0, Y: 1}}

func TestSurveySaysWhyEachFaceIsRejected(t *testing.T) {
	// The left face walks, and stays in the left third.
	scene := func(pts float64) []actor {
		return []actor{{x: 60 + 40*pts, y: 100, who: 1}, {x: 500, y: 200, who: 2, profile: true}}
	}
	for name, c := range map[string]struct {
		filter      Filter
		left, right codecs.Rejection
	}{
		"ignored":     {Filter{Zones: Zones{Ignore: []Zone{leftThird}}}, codecs.ForZone, codecs.ForQuality},
		"too small":   {Filter{MinFace: 2 * faceSide}, codecs.ForSize, codecs.ForSize},
		"not watched": {Filter{MinFace: 2 * faceSide, Zones: Zones{Watch: []Zone{leftThird}}}, codecs.ForSize, codecs.ForZone},
	} {
		looks := 0
		watched(new(oracle), c.filter, scene, func(f *codecs.Frame, survey Survey) {
			faces, err := survey(f)
			require.NoError(t, err)
			require.Len(t, faces, 2, name)
			slices.SortFunc(faces, func(a, b codecs.SeenFace) int { return int(a.Box.X - b.Box.X) })
			require.Equal(t, []codecs.Rejection{c.left, c.right}, []codecs.Rejection{faces[0].Rejected, faces[1].Rejected}, name)
			require.InDelta(t, scene(f.PTS)[0].x, faces[0].Box.Centre().X, 2, name)
			looks++
		})
		require.Equal(t, 3*fps, looks)
	}
}

func TestOnlookerChangesNoFaceAndCostsNothingUnlessItSurveys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		filter := Filter{MinFace: rapid.SampledFrom([]float64{0, 40, 90}).Draw(t, "min_face")}
		filter.Zones.Ignore = []Zone{leftThird}
		start, speed := rapid.Float64Range(40, 300).Draw(t, "start"), rapid.Float64Range(0, 90).Draw(t, "speed")
		scene := func(pts float64) []actor {
			return []actor{{x: start + speed*pts, y: 90, who: 1}, {x: 500, y: 260, who: 2}}
		}
		alone, idle := new(oracle), new(oracle)
		want := watched(alone, filter, scene, nil)
		require.Equal(t, want, watched(idle, filter, scene, func(*codecs.Frame, Survey) {}))
		require.Equal(t, alone.searched.Load(), idle.searched.Load())
		require.Equal(t, want, watched(new(oracle), filter, scene, func(f *codecs.Frame, survey Survey) {
			_, err := survey(f)
			require.NoError(t, err)
		}))
	})
}
