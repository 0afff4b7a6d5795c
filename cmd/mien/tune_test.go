package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/dataset"
	"mien/models/eval"
	"mien/models/expression"
)

// photoRow is a row of a sheet of photos.
type photoRow struct{ path, label, subject string }

// sheetOf writes a sheet, and returns its name as DATA, in the layout that leaves out photos with no face.
func sheetOf(t *testing.T, rows []photoRow) string {
	dir, text := t.TempDir(), "path,label,subject\n"
	for _, row := range rows {
		text += fmt.Sprintf("%s,%s,%s\n", row.path, row.label, row.subject)
	}
	kit.Write(t, dir+"/labels.csv", text)
	return "portraits:" + dir
}

// unseenPortraits returns photos of four labels, of people on whom no built-in model was trained.
func unseenPortraits(t *testing.T) (rows []photoRow) {
	dir := t.TempDir()
	spawn(t, exec.Command("tar", "-xzf", kit.Data(t, "portraits.tar.gz"), "-C", dir)).wait(0)
	pathAsFace := func(p dataset.Picture, _ int) (dataset.Sample, error) {
		return dataset.Sample{Face: codecs.Plane{Pix: []byte(p.Path)}}, nil
	}
	set, err := dataset.Open("portraits:"+dir+"/portraits", 0, pathAsFace)
	require.NoError(t, err)
	spellings := map[string]string{"anger": "Angry", "happiness": "happy", "neutral": "Neutral", "surprise": "surprised"}
	for _, sample := range slices.Concat(set.Validation, set.Test) {
		row := photoRow{string(sample.Face.Pix), spellings[set.Labels[sample.Label()]], sample.Subject}
		repeats := slices.ContainsFunc(rows, func(r photoRow) bool { return r.label == row.label && r.subject == row.subject })
		if row.label != "" && !repeats {
			rows = append(rows, row)
		}
	}
	return rows
}

func londonSmiles(t *testing.T) (rows []photoRow) {
	for folder, label := range map[string]string{"neutral": "neutral", "smiling": "happy"} {
		paths, err := filepath.Glob(kit.Data(t, "london") + "/" + folder + "/*.jpg")
		require.NoError(t, err)
		for _, path := range paths {
			rows = append(rows, photoRow{path, label, filepath.Base(path)})
		}
	}
	return rows
}

// dealPhotos returns so many photos of each label, and up to four times as many of other people.
func dealPhotos(rows []photoRow, each int) (taught, heldOut []photoRow) {
	counts, seen := map[string]int{}, map[string]bool{}
	for _, row := range rows {
		if counts[row.label] < each {
			counts[row.label]++
			seen[row.subject] = true
			taught = append(taught, row)
		}
	}
	clear(counts)
	for _, row := range rows {
		if !seen[row.subject] && counts[row.label] < 4*each {
			counts[row.label]++
			heldOut = append(heldOut, row)
		}
	}
	return taught, heldOut
}

func TestSixtyPhotosBeatTheStartingModelOnOtherPeople(t *testing.T) {
	kit.NeedLong(t)
	for name, data := range map[string]struct {
		rows func(*testing.T) []photoRow
		each int
	}{"portraits": {unseenPortraits, 15}, "london": {londonSmiles, 30}} {
		t.Run(name, func(t *testing.T) {
			taught, heldOut := dealPhotos(data.rows(t), data.each)
			require.Len(t, taught, 60)
			photos := sheetOf(t, taught)
			others, err := openData(t.Context(), sheetOf(t, heldOut), dataset.FERSize)
			require.NoError(t, err)
			faces, err := others.Split("all")
			require.NoError(t, err)
			// The taught photos have as many of each label, and the held-out portraits do not. The mean recall is the
			// accuracy on people who are like the taught ones in that.
			meanRecall := func(model string) float64 {
				models, err := expression.LoadEnsemble(model)
				require.NoError(t, err)
				defer models.Close()
				result, err := eval.Score(models, others, faces)
				require.NoError(t, err)
				share, _ := result.Confusion().Accuracy()
				recall := result.Confusion().MeanRecall()
				t.Logf("%s: accuracy %.1f%%, mean recall %.1f%%, N = %d", filepath.Base(model), 100*share, 100*recall, len(faces))
				return recall
			}
			for _, from := range []string{expression.Compact, expression.DualChannel} {
				before := meanRecall(from)
				const seeds = 5
				after := 0.0 // One face moves a single seed's figure by more than it gains.
				for seed := 1; seed <= seeds; seed++ {
					model := fmt.Sprintf("%s/seed-%d.onnx", t.TempDir(), seed)
					mien(t, 0, "train", photos, "-o", model, "--from", from, "--seed", strconv.Itoa(seed), "--threads", "1")
					after += meanRecall(model) / seeds
				}
				assert.Greater(t, after, before, from)
			}
		})
	}
}
