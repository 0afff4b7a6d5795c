package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

func TestFineTunedModelServesItsOwnLabels(t *testing.T) {
	dir, clip := t.TempDir(), kit.Sample(t, kit.Clip)
	for label, start := range map[string]string{"Weeping": "1", "laughing": "11"} {
		kit.Write(t, fmt.Sprintf("%s/%s/.DS_Store", dir, label), "")
		kit.FFmpeg(t, "unused.jpg", "-ss", start, "-i", clip, "-frames:v", "30", fmt.Sprintf("%s/%s/%%d.jpg", dir, label), "-frames:v", "1")
	}
	model, bad := t.TempDir()+"/mine.onnx", kit.Write(t, dir+"/laughing/bad.jpg", "")
	train := []string{"train", dir, "-o", model, "--from", "dual-channel", "--epochs", "6", "--batch", "8", "--threads", "1"}
	require.Contains(t, mien(t, 1, train...).stderr.String(), bad+": the file is empty")
	require.NoError(t, os.Remove(bad))
	require.Contains(t, mien(t, 0, train...).stdout.String(), "epoch 6/6")
	require.NoFileExists(t, model+".checkpoint")
	mien(t, 2, train...)

	require.Contains(t, mien(t, 0, "eval", dir, "--model", model).stdout.String(), "accuracy 100.00%, N = 6")
	rows := faces(t, clip, "--model", model, "--fps", "1")
	require.Equal(t, []any{"weeping", "laughing", nil}, []any{rows[2]["emotion"], rows[15]["emotion"], rows[15]["valence"]})
	require.Greater(t, rows[15].Num("p_laughing"), 0.5)
}
