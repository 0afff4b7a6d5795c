package main

import (
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/models/inference"
)

// lossesIn returns the loss of each epoch that a training run has printed.
func lossesIn(t *testing.T, said string) (losses []float64) {
	for _, match := range regexp.MustCompile(`loss ([\d.]+)`).FindAllStringSubmatch(said, -1) {
		loss, err := strconv.ParseFloat(match[1], 64)
		require.NoError(t, err)
		losses = append(losses, loss)
	}
	return losses
}

func TestFollowerTrainsFromPhotos(t *testing.T) {
	t.Parallel()
	photos, backgrounds, out := labelledPhotos(t, "a", "b"), t.TempDir(), t.TempDir()
	kit.FFmpeg(t, "unused.jpg", "-i", kit.Sample(t, kit.NoFace), "-frames:v", "1", backgrounds+"/room.jpg", "-frames:v", "1")
	kit.Write(t, photos+"/room.jpg", kit.Read(t, backgrounds+"/room.jpg"))
	train := func(status int, name string, more ...string) *child {
		args := []string{"train", "follower", photos, "--backgrounds", backgrounds, "--meshes", out + "/meshes", "-o", out + name}
		return mien(t, status, append(args, more...)...)
	}

	said := train(0, "/first.onnx", "--epochs", "20", "--threads", "1").stdout.String()
	require.Regexp(t, `the mesh fits (5\d|60) of 61 photos`, said)
	losses := lossesIn(t, said)
	require.Less(t, losses[19], 0.8*losses[0])
	served, err := face.NewFollower([]byte(kit.Read(t, out+"/first.onnx")), inference.CPU)
	require.NoError(t, err)
	served.Close()

	require.Contains(t, train(2, "/first.onnx").stderr.String(), "exists")
	train(0, "/second.onnx", "--from", out+"/first.onnx", "--epochs", "1", "--threads", "1")
	other := kit.Root("models", "expression", "weights", "derl.onnx")
	require.Contains(t, train(1, "/third.onnx", "--from", other).stderr.String(), "is not a follower")
	kit.Write(t, out+"/meshes", "notes")
	require.Contains(t, train(1, "/third.onnx").stderr.String(), "is not a file of meshes")
	require.NoError(t, os.RemoveAll(backgrounds))
	require.Contains(t, train(1, "/third.onnx").stderr.String(), "is not a folder that can be read")
}
