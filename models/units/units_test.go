package units

import (
	"bufio"
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/models/imaging"
)

// crowd returns photos of neutral people at several poses, whose meshes differ a little.
func crowd(t testing.TB, size int) []Photo {
	var mean []float32
	require.NoError(t, json.Unmarshal([]byte(kit.Read(t, "../face/mean.json")), &mean))
	random := rand.New(rand.NewPCG(1, 1))
	photos := make([]Photo, size)
	for i := range photos {
		yaw, pitch := 0.3*random.NormFloat64(), 0.2*random.NormFloat64()
		if i == 0 {
			yaw, pitch = 0, 0
		}
		photos[i] = Photo{votes: votes{1}, subject: strconv.Itoa(i)}
		for point := range slices.Chunk(mean, 3) {
			x, y, z := float64(point[0]), float64(point[1]), float64(point[2])
			x, z = x*math.Cos(yaw)+z*math.Sin(yaw), z*math.Cos(yaw)-x*math.Sin(yaw)
			y, z = y*math.Cos(pitch)+z*math.Sin(pitch), z*math.Cos(pitch)-y*math.Sin(pitch)
			for _, v := range []float64{x, y, z} {
				photos[i].Mesh.Floats = append(photos[i].Mesh.Floats, float32(50+40*v+0.3*random.NormFloat64()*min(float64(i), 1)))
			}
		}
	}
	return photos
}

// withBrows returns a photo with other votes, and its brows raised by so many pixels.
func withBrows(photo Photo, pixels float32, v votes) Photo {
	photo.votes = v
	photo.Mesh.Floats = slices.Clone(photo.Mesh.Floats)
	for _, point := range []int{107, 55, 336, 285, 63, 53, 293, 283} {
		photo.Mesh.Floats[3*point+1] -= pixels
	}
	return photo
}

func TestTargetsJoinTheMeshWithTheVotes(t *testing.T) {
	photos := crowd(t, 200)
	neutral, happy, surprised := votes{1}, votes{1: 1}, votes{2: 1}
	outerBrows := func(more ...Photo) float32 {
		all, err := targets(slices.Concat(more, photos[1:]))
		require.NoError(t, err)
		return all[0][slices.Index(face.UnitLogits, codecs.AU02)]
	}
	frontal := photos[0]
	require.Zero(t, outerBrows(withBrows(frontal, 0.2, neutral)))
	require.Greater(t, outerBrows(withBrows(frontal, 0.2, surprised)), float32(0.5))
	require.Zero(t, outerBrows(withBrows(frontal, -0.5, surprised)), "surprise alone raises no brow")
	require.Greater(t, outerBrows(withBrows(frontal, 1, happy)), float32(0.5), "brows are raised in any expression")

	built := slices.Repeat([]Photo{withBrows(frontal, 1, neutral)}, 6)
	require.Zero(t, outerBrows(append([]Photo{withBrows(frontal, 1, happy)}, built...)...), "these brows are always so high")

	_, err := targets(photos[:3])
	require.ErrorContains(t, err, "ten neutral faces")
}

func TestEveryUnitHasOneLogitAndOneKindOfTarget(t *testing.T) {
	require.Len(t, face.UnitLogits, len(codecs.Units))
	for unit := range codecs.Units {
		_, clued := clues[unit]
		_, measured := openings[unit]
		require.NotEqual(t, clued, measured)
		require.Contains(t, face.UnitLogits, unit)
	}
}

func TestSeedPicksALessonThatIsWhole(t *testing.T) {
	example := Example{Photo: imaging.Static(100, 100), landmarks: face.Landmarks(crowd(t, 1)[0].Mesh), weight: 1}
	course := NewCourse([]Example{example})
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		var inputs [2][InputValues]float32
		for i := range inputs {
			_, err := course.Lesson(seed, inputs[i][:])
			require.NoError(t, err)
		}
		require.Equal(t, inputs[0], inputs[1])
		require.False(t, slices.ContainsFunc(inputs[0][:], func(v float32) bool { return !(math.Abs(float64(v)) < 20) }))
	})
}

func TestLossHasItsGradient(t *testing.T) {
	logits, targets := []float32{-3, 0.2, 4}, []float32{0, 0.5, 0.3}
	gradient, spare := make([]float32, 3), make([]float32, 3)
	loss := Loss(logits, targets, gradient)
	for i := range logits {
		above := slices.Clone(logits)
		above[i] += 0.01
		require.InDelta(t, (Loss(above, targets, spare)-loss)/0.01, gradient[i], 3e-3)
	}
}

func TestShiftsLeaveFewNeutralFacesAboveOne(t *testing.T) {
	network := New()
	network.Initialise(rand.New(rand.NewPCG(1, 1)))
	var examples []Example
	for _, photo := range crowd(t, 100) {
		examples = append(examples, Example{
			Photo: imaging.Static(100, 100), landmarks: face.Landmarks(photo.Mesh),
			target: make([]float32, len(face.UnitLogits)), neutral: true,
		})
	}
	network.Shift(slices.Repeat([]float32{5}, len(face.UnitLogits)))
	exam, err := Examine(network.ONNX(), examples)
	require.NoError(t, err)
	network.Shift(exam.Shifts())
	exam, err = Examine(network.ONNX(), examples)
	require.NoError(t, err)
	for _, logits := range exam.logits {
		slices.Sort(logits)
		require.Less(t, codecs.FullAction/(1+math.Exp(-logits[97])), 1.01)
		require.Greater(t, codecs.FullAction/(1+math.Exp(-logits[98])), 0.99)
	}
}

func FuzzParseMeshes(f *testing.F) {
	const meshBytes = 4 * 3 * codecs.MeshPoints
	f.Add(append([]byte("a.jpg\n"), make([]byte, meshBytes)...))
	f.Add(append([]byte("2\n"), bytes.Repeat([]byte{255}, meshBytes)...))
	f.Add([]byte("notes"))
	f.Fuzz(func(t *testing.T, file []byte) {
		meshes, err := parseMeshes(bufio.NewReader(bytes.NewReader(file)))
		require.Equal(t, err == nil && len(file) > 0, len(meshes) > 0)
		for _, mesh := range meshes {
			require.Len(t, mesh.Floats, 3*codecs.MeshPoints)
			require.False(t, math.IsNaN(float64(slices.Max(mesh.Floats))))
		}
	})
}
