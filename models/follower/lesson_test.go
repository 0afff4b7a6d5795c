package follower

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/models/imaging"
)

const noseTip = 4

// dotted returns the mean face on a grey photo that has a white dot at the tip of the nose.
func dotted(t testing.TB) Face {
	var mean codecs.Mesh
	require.NoError(t, json.Unmarshal([]byte(kit.Read(t, "../face/mean.json")), &mean.Floats))
	f := Face{Photo: codecs.NewPlane(200, 200), Mesh: face.Moved(mean, codecs.Scaling(50, 50).Then(codecs.Shift(100, 100)))}
	for i := range f.Photo.Pix {
		at := codecs.Point{X: float64(i%200) + 0.5, Y: float64(i/200) + 0.5}
		f.Photo.Pix[i] = level(100 + 155*ramp(at.Distance(f.Mesh.Point(noseTip)), 5, 0))
	}
	return f
}

func brightest(p codecs.Plane) codecs.Point {
	i := slices.Index(p.Pix, slices.Max(p.Pix))
	return codecs.Point{X: float64(i%p.Width) + 0.5, Y: float64(i/p.Width) + 0.5}
}

func TestLabelsMoveWithThePicture(t *testing.T) {
	f := dotted(t)
	course := NewCourse([]Face{f}, []codecs.Plane{codecs.NewPlane(50, 50)})
	right := 0
	for seed := range uint64(300) {
		lesson, err := course.positive(f, course.regions[0], Dice{rand.New(rand.NewPCG(seed, 0))})
		require.NoError(t, err)
		mesh := codecs.Mesh{Floats: lesson.Target}
		require.Less(t, mesh.Point(33).X, mesh.Point(263).X, "each eye keeps its side, mirrored or not")
		if brightest(lesson.Crop).Distance(mesh.Point(noseTip)) < 1.2 {
			right++
		}
	}
	require.Greater(t, right, 200, "only a cover or a cut may hide the dot")
}

func TestSeedPicksALessonThatIsWhole(t *testing.T) {
	course := NewCourse([]Face{dotted(t)}, []codecs.Plane{imaging.Static(80, 3), imaging.Static(1, 1)})
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		lesson, err := course.Lesson(seed)
		require.NoError(t, err)
		again, err := course.Lesson(seed)
		require.NoError(t, err)
		require.Equal(t, lesson, again)
		require.Len(t, lesson.Target, face.FollowerValues)
		require.False(t, slices.ContainsFunc(lesson.Target, func(v float32) bool { return !(math.Abs(float64(v)) < 4*side) }))
	})
}

func TestCoversHideWhatTheyLieOn(t *testing.T) {
	f := dotted(t)
	mesh := face.Moved(f.Mesh, face.Fit{Mesh: f.Mesh}.Region().FollowerView().Inverse())
	for seed := range uint64(20) {
		fresh := func() *canvas {
			return &canvas{Dice: Dice{rand.New(rand.NewPCG(seed, 0))}, crop: codecs.NewPlane(side, side), mesh: mesh}
		}
		glasses, mask := fresh(), fresh()
		glasses.sunglasses(imaging.Static(side, side))
		mask.mask(imaging.Static(side, side))
		eye, lip := mesh.Point(159).Mid(mesh.Point(145)), mesh.Point(13)
		require.Equal(t, []float64{1, 0}, []float64{glasses.opacity(eye), glasses.opacity(lip)})
		require.Equal(t, []float64{0, 1}, []float64{mask.opacity(eye), mask.opacity(lip)})
	}
}

func TestTurningMovesTheNoseAsTheMeshSays(t *testing.T) {
	f := dotted(t)
	turned, err := turnAside(f, 30*degree)
	require.NoError(t, err)
	want := f.Mesh.Point(noseTip)
	want.X += f.Mesh.Depth(noseTip) * math.Sin(30*degree)
	require.Less(t, want.X, 92.0)
	require.Less(t, brightest(turned).Distance(want), 2.0)
}

func TestRareFacesAreDrawnMoreOften(t *testing.T) {
	usual, blinking := dotted(t), dotted(t)
	for upper, lower := range map[int]int{159: 145, 386: 374} {
		copy(blinking.Mesh.Floats[3*upper:][:3], blinking.Mesh.Floats[3*lower:])
	}
	weights := shares(append(slices.Repeat([]Face{usual}, 32), blinking))
	require.InDelta(t, 4, weights[32]/weights[0], 1e-9)
}

func TestLossHasItsGradient(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, logits := range [][]float32{{1, 0.3, 1}, {0, unknown, unknown}} {
		target := slices.Concat(make([]float32, meshValues), logits)
		answer, gradient, spare := make([]float32, len(target)), make([]float32, len(target)), make([]float32, len(target))
		for i := range answer {
			answer[i] = float32(random.IntN(4)) - 1.5 + float32(i%97)/400
		}
		Loss(answer, target, gradient)
		for _, i := range []int{0, 2, 3*33 + 1, 3*159 + 1, 3*14 + 1, face.FitLogit, face.EyesLogit, face.MouthLogit} {
			const step = 0.01
			above := slices.Clone(answer)
			above[i] += step
			slope := (Loss(above, target, spare) - Loss(answer, target, spare)) / step
			require.InDelta(t, slope, gradient[i], 1e-3, "value %d", i)
		}
	}
}

func TestWrongMeshIsTaughtNotToFit(t *testing.T) {
	target := slices.Concat(make([]float32, meshValues), []float32{1, 1, 1})
	gradient := make([]float32, len(target))
	Loss(make([]float32, len(target)), target, gradient)
	require.Negative(t, gradient[face.FitLogit])
	Loss(slices.Concat(slices.Repeat([]float32{badFit}, meshValues), make([]float32, 3)), target, gradient)
	require.Positive(t, gradient[face.FitLogit])
}

func TestBasisHasTheMeanAndTheLargestChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	meshes := make([][]float32, 2*Modes)
	for i := range meshes {
		meshes[i] = slices.Repeat([]float32{7}, meshValues)
		meshes[i][3*159+1] += float32(3 * (1 - 2*(i%2)))
	}
	network := New()
	network.SetBasis(meshes, random)
	weights, bias := network.basis.Params[0].Data, network.basis.Params[1].Data
	require.InDeltaSlice(t, slices.Repeat([]float32{7}, meshValues), bias, 1e-4)
	require.InDelta(t, 3, math.Abs(float64(weights[(3*159+1)*Modes])), 1e-3)
	require.InDelta(t, 0, weights[0], 1e-3)
}
