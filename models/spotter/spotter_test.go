package spotter

import (
	"image"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
	"mien/models/face"
	"mien/models/imaging"
)

// dotted returns a course of one dark head, which has a white dot in the middle of its box, on black.
func dotted() *Course {
	photo := codecs.NewPlane(100, 80)
	imaging.Fill(photo, image.Rect(56, 26, 64, 34), 255)
	head := Head{Photo: photo, Box: codecs.Box{X: 40, Y: 10, W: 40, H: 40}}
	return NewCourse([][]Head{{head}}, []codecs.Plane{codecs.NewPlane(50, 50)})
}

func TestBoxesMoveWithTheHeads(t *testing.T) {
	course := dotted()
	var faces, marked int
	for seed := range uint64(200) {
		lesson, err := course.Lesson(seed)
		require.NoError(t, err)
		for _, box := range lesson.Faces {
			require.GreaterOrEqual(t, box.W, smallest)
			require.LessOrEqual(t, box.W, largest)
			centre, beside := box.Centre(), box.W/4
			if boundsOf(lesson.Scene).Depth(centre) <= beside {
				continue
			}
			row := lesson.Scene.Row(int(centre.Y))
			faces++
			if row[int(centre.X)] > max(row[int(centre.X-beside)], row[int(centre.X+beside)]) {
				marked++
			}
		}
	}
	require.Greater(t, faces, 300)
	require.Greater(t, marked, faces*9/10, "only a cover hides the dot")
}

func TestSeedDecidesTheLesson(t *testing.T) {
	course := dotted()
	lesson := func(seed uint64) Lesson {
		lesson, err := course.Lesson(seed)
		require.NoError(t, err)
		return lesson
	}
	require.Equal(t, lesson(1), lesson(1))
	require.NotEqual(t, lesson(1), lesson(2))
}

func TestSomeCellLeadsToEachFace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		place := rapid.Float64Range(0, Size)
		centre := codecs.Point{X: place.Draw(t, "x"), Y: place.Draw(t, "y")}
		side := rapid.Float64Range(smallest, largest).Draw(t, "side")
		target := make([]float32, cells*cells*face.SpotValues)
		Lesson{Faces: []codecs.Box{{X: centre.X - side/2, Y: centre.Y - side/2, W: side, H: side}}}.Target(target)
		leading := 0
		for i, cell := range slices.Collect(slices.Chunk(target, face.SpotValues)) {
			own := codecs.Point{X: face.SpotterCell * (float64(i%cells) + 0.5), Y: face.SpotterCell * (float64(i/cells) + 0.5)}
			if own.Distance(centre) > side {
				require.Zero(t, cell[face.SpotLogit])
			}
			if cell[face.SpotLogit] == 1 {
				leading++
				require.InDelta(t, centre.X, own.X+face.SpotterCell*float64(cell[face.SpotX]), 1e-3)
				require.InDelta(t, centre.Y, own.Y+face.SpotterCell*float64(cell[face.SpotY]), 1e-3)
				require.InDelta(t, side, face.SpotterCell*math.Exp(float64(cell[face.SpotSide])), 1e-3)
			}
		}
		require.Positive(t, leading)
	})
}

func TestGradientIsTheSlopeOfTheLoss(t *testing.T) {
	const step = 0.01
	answer := []float32{0.4, -0.3, 0.5, 1.2}
	for _, shown := range []float32{1, 0, unknown} {
		target, gradient := []float32{shown, 0.1, 0.2, 0.9}, make([]float32, face.SpotValues)
		Loss(answer, target, gradient)
		for i, slope := range gradient {
			moved := func(by float32) float32 {
				other := slices.Clone(answer)
				other[i] += by
				return Loss(other, target, make([]float32, face.SpotValues))
			}
			require.InDelta(t, (moved(step)-moved(-step))/(2*step), slope, 0.01)
		}
	}
}
