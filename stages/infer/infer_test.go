package infer

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"mien/codecs"
	"mien/internal/setting"
	kit "mien/internal/testkit"
	"mien/models/expression"
	"mien/models/inference"
	"mien/stages"
)

// opened returns the stage with the default model, and the inputs of so many different faces.
func opened(t testing.TB, device inference.Device, faces int) (stages.Stage, [][]float32) {
	settings := setting.Defaults[Settings]()
	settings.Device = device
	plan, err := stages.NewPlan(settings.ModelName())
	require.NoError(t, err)
	stage, err := open(&settings, plan)
	require.NoError(t, err)
	t.Cleanup(stage.Close)

	describer, err := expression.NewDescriber(plan.Model.Card)
	require.NoError(t, err)
	random := rand.NewChaCha8([32]byte{})
	inputs := make([][]float32, faces)
	for i := range inputs {
		face := codecs.NewPlane(plan.Model.Size, plan.Model.Size)
		_, _ = random.Read(face.Pix)
		inputs[i], err = describer.Describe(face)
		require.NoError(t, err)
	}
	return stage, inputs
}

// framesOf returns a frame for each face.
func framesOf(inputs [][]float32) []*codecs.Frame {
	frames := make([]*codecs.Frame, len(inputs))
	for i, face := range inputs {
		frames[i] = &codecs.Frame{Faces: []codecs.Face{{Inputs: face}}}
	}
	return frames
}

func TestAPaddedBatchOnAGPUMatchesSingleFacesOnTheCPU(t *testing.T) {
	kit.SoftwareGPU(t)
	cpu, inputs := opened(t, inference.CPU, 3)
	gpu, _ := opened(t, inference.WebGPU, 0)
	for i, frame := range gpu.Process(framesOf(inputs)) {
		want := cpu.Process(framesOf(inputs[i : i+1]))[0].Faces[0].Probabilities
		require.NotEmpty(t, want)
		require.InDeltaSlice(t, want, frame.Faces[0].Probabilities, 0.001)
		require.Nil(t, frame.Faces[0].Inputs)
	}
}

// BenchmarkHost gives the faces that the host can feed to a GPU that takes no time. Its batches need
// padding, and their inputs do not fit in a cache.
func BenchmarkHost(b *testing.B) {
	const batch, batches = 60, 64
	stage, inputs := opened(b, inference.Instant, batch*batches)
	cpuSeconds := func() float64 {
		var now unix.Timespec
		require.NoError(b, unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now))
		return float64(now.Nano()) / 1e9
	}
	before := cpuSeconds()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			if frame := stage.Process(framesOf(inputs[i%batches*batch:][:batch]))[0]; frame.Failure != "" {
				b.Error(frame.Failure)
			}
		}
	})
	faces := float64(batch * b.N)
	b.ReportMetric(faces/b.Elapsed().Seconds(), "faces/s")
	b.ReportMetric(faces/(cpuSeconds()-before), "faces/CPU-s")
}
