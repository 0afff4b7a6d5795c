package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/models/inference"
)

func TestSpotterTrainsFromPhotos(t *testing.T) {
	t.Parallel()
	photos, backgrounds, out := labelledPhotos(t, "a", "b"), t.TempDir(), t.TempDir()
	train := []string{"train", "spotter", photos, "--backgrounds", backgrounds, "-o", out + "/spotter.onnx", "--threads", "1"}
	require.Contains(t, mien(t, 1, train...).stderr.String(), "needs two faces and a background")

	kit.FFmpeg(t, "unused.jpg", "-i", kit.Sample(t, kit.NoFace), "-frames:v", "1", backgrounds+"/room.jpg", "-frames:v", "1")
	losses := lossesIn(t, mien(t, 0, append(train, "--epochs", "3")...).stdout.String())
	require.Less(t, losses[2], 0.9*losses[0])
	served, err := face.NewSpotter([]byte(kit.Read(t, out+"/spotter.onnx")), inference.CPU)
	require.NoError(t, err)
	served.Close()
}
