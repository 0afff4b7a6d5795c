package face_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/models/inference"
	"mien/stages/decode"
)

func TestWebGPUMatchesTheCPUInBatches(t *testing.T) {
	kit.NeedLong(t)
	kit.SoftwareGPU(t)
	frame, err := decode.OneFrame(t.Context(), kit.Sample(t, kit.Group), 0)
	require.NoError(t, err)
	defer frame.DropPicture()
	cpu, err := face.Open(inference.CPU)
	require.NoError(t, err)
	defer cpu.Close()
	gpu, err := face.Open(inference.WebGPU)
	require.NoError(t, err)
	defer gpu.Close()

	side := float64(frame.Width)
	view := face.Region{Centre: codecs.Point{X: side / 2, Y: float64(frame.Height) / 2}, Side: side}.View(192)
	want, err := cpu.Detect(frame.Picture, view)
	require.NoError(t, err)
	got, err := gpu.Detect(frame.Picture, view)
	require.NoError(t, err)
	require.Len(t, want, 5)
	require.Len(t, got, 5)
	var callers sync.WaitGroup
	for i, d := range want {
		require.InDelta(t, d.Score, got[i].Score, 0.001)
		require.InDelta(t, 1, d.Box.IoU(got[i].Box), 0.001)
		callers.Go(func() {
			want, cpuErr := cpu.Fit(frame.Picture, d.Region())
			got, gpuErr := gpu.Fit(frame.Picture, d.Region())
			if assert.NoError(t, cpuErr) && assert.NoError(t, gpuErr) {
				assert.InDelta(t, want.Score, got.Score, 0.001)
				assert.InDeltaSlice(t, want.Mesh.Floats, got.Mesh.Floats, 0.001)
			}
		})
	}
	callers.Wait()
}
