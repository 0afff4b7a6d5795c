package train_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/models/expression"
	"mien/models/train"
)

// testdata/format-1 holds what a run on stripes stored after its second epoch, and at its end. Every
// later release must open them, so they are never made again.
func formatOneJob(t *testing.T) train.Job {
	j := job(t, 1)
	j.Model = "dual-channel"
	j.Options = map[string]string{"alpha": "0", "beta": "1", "width": "0.25"}
	j.Method = train.Method{Optimiser: "AdamW", Epochs: 12, Batch: 8, Rate: 0.01, Momentum: 0.9}
	return j
}

func TestCheckpointOfFormat1Resumes(t *testing.T) {
	j := formatOneJob(t)
	kit.Write(t, j.Checkpoint, kit.Read(t, "testdata/format-1/stripes.onnx.checkpoint"))
	var lines []string
	j.Resume, j.OnResult = true, func(line string) { lines = append(lines, line) }
	_, err := train.Run(t.Context(), j)
	require.NoError(t, err)
	require.Contains(t, lines[0], "epoch 3/12")
	require.Contains(t, lines[len(lines)-1], "100.00%")
}

func TestModelOfFormat1Reads(t *testing.T) {
	models, err := expression.LoadEnsemble("testdata/format-1/stripes.onnx")
	require.NoError(t, err)
	defer models.Close()
	for _, sample := range stripes(20, 3) {
		p, err := models.Read(sample.Face)
		require.NoError(t, err)
		require.Equal(t, sample.Label(), p.Top())
	}
}
