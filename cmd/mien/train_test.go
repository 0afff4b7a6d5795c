package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/models/expression"
)

// labelledPhotos returns a folder with 30 sad and 30 happy frames of the demo clip, under these labels.
func labelledPhotos(t *testing.T, sad, happy string) string {
	dir, clip := t.TempDir(), kit.Sample(t, kit.Clip)
	for label, start := range map[string]string{sad: "1", happy: "11"} {
		kit.Write(t, fmt.Sprintf("%s/%s/.DS_Store", dir, label), "")
		kit.FFmpeg(t, "unused.jpg", "-ss", start, "-i", clip, "-frames:v", "30", fmt.Sprintf("%s/%s/%%d.jpg", dir, label), "-frames:v", "1")
	}
	return dir
}

func TestCrossValidationAndAnotherSet(t *testing.T) {
	t.Parallel()
	dir := labelledPhotos(t, "weeping", "happiness")
	require.Regexp(t, `(?s)fold 3/3: .*over 3 folds: accuracy 100.00%, N = 60`, mien(t, 0, "train", dir, "--model", "hog-svm", "--folds", "3").stdout.String())
	require.Contains(t, mien(t, 0, "eval", dir, "--split", "all", "--model", "dual-channel", "--model", "lbp-svm").stdout.String(),
		"accuracy 100.00%, N = 30\n30 more faces have a label that the model lacks")
	require.Contains(t, mien(t, 2, "train", dir, "--folds", "loso", "--set", "depht=1").stderr.String(), `no option "depht"`)
	require.Contains(t, mien(t, 2, "train", dir, "--folds", "2", "--augment", "3").stderr.String(), "--augment must be from 0 to 2")
}

func TestFineTunedModelServesItsOwnLabels(t *testing.T) {
	t.Parallel()
	dir, clip := labelledPhotos(t, "Weeping", "laughing"), kit.Sample(t, kit.Clip)
	model, bad := t.TempDir()+"/mine.onnx", kit.Write(t, dir+"/laughing/bad.jpg", "")
	train := []string{"train", dir, "-o", model, "--from", "dual-channel", "--epochs", "6", "--threads", "1"}
	require.Contains(t, mien(t, 1, train...).stderr.String(), bad+": the file is empty")
	require.NoError(t, os.Remove(bad))
	said := mien(t, 0, train...)
	require.Regexp(t, "(?s)48 faces for training, 6 for validation and 6 for test.*has no score to start from.*epoch 6/6", said.stdout.String())
	require.Contains(t, said.stderr.String(), "valence will be null")
	require.NoFileExists(t, model+".checkpoint")
	mien(t, 2, train...)

	require.Contains(t, mien(t, 0, "eval", dir, "--model", model).stdout.String(), "accuracy 100.00%, N = 6")
	rows := faces(t, clip, "--model", model, "--fps", "1")
	require.Equal(t, []any{"weeping", "laughing", nil}, []any{rows[2]["emotion"], rows[15]["emotion"], rows[15]["valence"]})
	require.Greater(t, rows[15].Num("p_laughing"), 0.5)
}

func TestFineTuningSaysWhetherItHelped(t *testing.T) {
	t.Parallel()
	dir, out := labelledPhotos(t, "Sad", "happy"), t.TempDir()
	train := []string{"train", dir, "--from", expression.Default, "--epochs", "1", "--threads", "1", "-o"}
	said := mien(t, 0, append(train, out+"/mine.onnx")...)
	require.Regexp(t, `(?s)of happiness, sadness\n.*only the last layer.* starts at \d+.*N = 6.*ends at \d+`, said.stdout.String())
	require.Empty(t, said.stderr.String())
	require.Greater(t, faces(t, kit.Sample(t, kit.Portrait), "--model", out+"/mine.onnx")[0].Num("valence"), 0.5)

	said = mien(t, 0, append(train, out+"/ruined.onnx", "--recipe", "mien", "--rate", "1", "--batch", "16")...)
	require.Contains(t, said.stderr.String(), "ruined.onnx is worse than "+expression.Default)
}

func TestSheetDoesNotReplaceSomeoneElsesFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	photo := kit.Write(t, dir+"/holiday.png", "mine")
	said := mien(t, 2, "train", dir, "--model", "derl", "-o", dir+"/derl.onnx", "--sheet", photo).stderr.String()
	require.Contains(t, said, "--overwrite")
	require.Equal(t, "mine", kit.Read(t, photo))
}
