package descriptor_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"mien/codecs"
	"mien/models/descriptor"
)

func draw(size int, grey func(x, y int) int) codecs.Plane {
	p := codecs.NewPlane(size, size)
	for i := range p.Pix {
		p.Pix[i] = byte(grey(i%size, i/size))
	}
	return p
}

// texture has rings, a slope, a sharp edge and noise.
func texture() codecs.Plane {
	random := rand.New(rand.NewPCG(1, 2))
	return draw(48, func(x, y int) int {
		return 60 + x + y/30*60 + int(45*math.Sin(math.Hypot(float64(x-20), float64(y-14))/2)) + random.IntN(14)
	})
}

func compute(t testing.TB, name string, face codecs.Plane) (values []float64) {
	d, err := descriptor.New(name, face.Width)
	require.NoError(t, err)
	out := make([]float32, d.Shape.Len())
	require.NoError(t, d.Compute(face, out))
	for _, v := range out {
		values = append(values, float64(v))
	}
	return values
}

type reference struct {
	Values  []float64
	Seconds float64
}

func scikitImage(t testing.TB, face codecs.Plane) (results map[string]reference) {
	rows := make([][]int, face.Height)
	for i, v := range face.Pix {
		rows[i/face.Width] = append(rows[i/face.Width], int(v))
	}
	input, err := json.Marshal(rows)
	require.NoError(t, err)
	command := exec.Command("python", "testdata/reference.py")
	command.Stdin = bytes.NewReader(input)
	output, err := command.Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(output, &results))
	return results
}

func TestAgainstScikitImage(t *testing.T) {
	face := texture()
	want := scikitImage(t, face)
	// The share of values that agree. LBP and Gabor differ where rounding breaks a tie, and OpenCV's
	// Canny thins and thresholds a little differently.
	for name, least := range map[string]float64{"light": 1, "lbp": 0.99, "gabor": 0.999, "canny": 0.9} {
		got, agree := compute(t, name, face), 0.0
		require.Len(t, got, len(want[name].Values), name)
		for i := range got {
			if math.Abs(got[i]-want[name].Values[i]) < 1e-5 {
				agree++
			}
		}
		t.Logf("%s: %.4f agree", name, agree/float64(len(got)))
		require.GreaterOrEqual(t, agree/float64(len(got)), least, name)
		require.Greater(t, stat.Correlation(got, want[name].Values, nil), 0.7, name)
	}
	// scikit-image gives each vote to one bin.
	require.Greater(t, stat.Correlation(compute(t, "hog", face), want["hog"].Values, nil), 0.9)
}

func TestHOGSplitsAVoteBetweenBins(t *testing.T) {
	// The gradient points at 0°, halfway between the first bin and the last; or at 90°, the middle of the fifth.
	across, down := compute(t, "hog:4", draw(8, func(x, _ int) int { return 9 * x })), compute(t, "hog:4", draw(8, func(_, y int) int { return 9 * y }))
	eighth := math.Sqrt(1.0 / 8)
	require.InDeltaSlice(t, []float64{eighth, 0, 0, 0, 0, 0, 0, 0, eighth}, across[:9], 1e-5)
	require.InDeltaSlice(t, []float64{0, 0, 0, 0, 0.5, 0, 0, 0, 0}, down[:9], 1e-5)
}

func TestRarityOnAWorkedCase(t *testing.T) {
	// About the centre of a flat face: the inner pixel to the right is light, and the outer one above is dark.
	face := draw(8, func(x, y int) int { return 100 + map[[2]int]int{{5, 4}: 50, {4, 2}: -50}[[2]int{x, y}] })
	maps := compute(t, "rarity", face)
	var codes []float64
	for i := range 4 {
		codes = append(codes, math.Round(255*maps[64*i+8*4+4]))
	}
	require.Equal(t, []float64{0, 1 << 0, 1 << 2, 0}, codes)

	histogram := compute(t, "rarity_histogram:4", draw(8, func(int, int) int { return 7 }))
	for i, v := range histogram {
		require.Equal(t, i%256 == 0, v == 1)
	}
}

func TestFeatureLengthsOfTheComparisonPaper(t *testing.T) {
	for name, length := range map[string]int{"lbp:8": 60416, "lbp:16": 15104, "lbp:32": 3776, "hog:8": 34596, "hog:16": 8100, "hog:32": 1764} {
		require.Len(t, compute(t, name, codecs.NewPlane(256, 256)), length, name)
	}
}

func TestFlatFaceGivesNumbers(t *testing.T) {
	for _, name := range descriptor.Kinds() {
		for _, v := range compute(t, name, draw(48, func(int, int) int { return 200 })) {
			require.False(t, math.IsNaN(v) || math.IsInf(v, 0), name)
		}
	}
}

func TestWrongNamesAreRefused(t *testing.T) {
	for _, name := range []string{"sift", "lbp:", "lbp:1", "lbp:25", "canny:4"} {
		_, err := descriptor.New(name, 48)
		require.Error(t, err, name)
	}
}

// BenchmarkDescriptors times each on a face of 48 pixels, beside scikit-image where that has it.
func BenchmarkDescriptors(b *testing.B) {
	face := texture()
	peer := scikitImage(b, face)
	for _, name := range descriptor.Kinds() {
		b.Run(name, func(b *testing.B) {
			d, err := descriptor.New(name, face.Width)
			require.NoError(b, err)
			out := make([]float32, d.Shape.Len())
			for b.Loop() {
				require.NoError(b, d.Compute(face, out))
			}
			if seconds := peer[name].Seconds; seconds > 0 {
				b.ReportMetric(seconds*float64(b.N)/b.Elapsed().Seconds(), "times-scikit-image")
			}
		})
	}
}
