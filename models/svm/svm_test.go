package svm_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/models/backbone/backbonetest"
	"mien/models/dataset"
	"mien/models/eval"
	"mien/models/expression"
	"mien/models/imaging"
	"mien/models/svm"
)

type reference struct {
	svm.Linear
	Accuracy float64
}

func scikitLearn(t *testing.T, train, test []svm.Example, cost float32) (fitted reference) {
	dir := t.TempDir()
	for name, examples := range map[string][]svm.Example{"train": train, "test": test} {
		file, err := os.Create(dir + "/" + name)
		require.NoError(t, err)
		for _, e := range examples {
			require.NoError(t, binary.Write(file, binary.LittleEndian, append([]float32{float32(e.Label)}, e.Features...)))
		}
		require.NoError(t, file.Close())
	}
	output, err := exec.Command("python", "testdata/reference.py", dir, fmt.Sprint(len(train[0].Features)), fmt.Sprint(cost)).Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(output, &fitted))
	return fitted
}

func TestMarginsAreThoseOfScikitLearn(t *testing.T) {
	const classes = 4
	random := rand.New(rand.NewPCG(1, 1))
	var examples []svm.Example
	for i := range 600 { // clouds that overlap, of which the first is the largest
		e := svm.Example{Features: make([]float32, 20), Label: i % (classes + 1) % classes}
		for j := range e.Features {
			e.Features[j] = float32(5 + random.NormFloat64())
		}
		e.Features[e.Label] += 2
		examples = append(examples, e)
	}
	svm.Standardise(examples, []int{20})
	got, err := svm.Fit(t.Context(), examples, classes, 1, random)
	require.NoError(t, err)
	want := scikitLearn(t, examples, examples, 1)
	require.Greater(t, slices.Max(want.Weights), float32(1))
	require.InDeltaSlice(t, want.Weights, got.Weights, 0.05)
	require.InDeltaSlice(t, want.Bias, got.Bias, 0.05)
}

// TestAccuracyBesideScikitLearn fits scikit-learn's SVM to each built-in SVM's features, at the cost that
// validation chose for that.
func TestAccuracyBesideScikitLearn(t *testing.T) {
	kit.NeedLong(t)
	set, err := dataset.FERPlus(kit.Data(t, "fer2013"))
	require.NoError(t, err)
	taught := slices.Clone(set.Train)
	for _, sample := range set.Train {
		taught = append(taught, dataset.Sample{Face: imaging.Mirrored(sample.Face), Votes: sample.Votes})
	}
	for name, cost := range map[string]float32{"lbp-svm": 1, "hog-svm": 3, "rarity-svm": 1, "resnet18-svm": 3} {
		t.Run(name, func(t *testing.T) {
			if name == "resnet18-svm" {
				backbonetest.Need(t, "resnet18")
			}
			models, err := expression.LoadEnsemble(name)
			require.NoError(t, err)
			defer models.Close()
			result, err := eval.Score(models, set, set.Test)
			require.NoError(t, err)
			ours, _ := result.Confusion().Accuracy()

			examples := featuresOf(t, name, slices.Concat(taught, set.Test))
			theirs := scikitLearn(t, examples[:len(taught)], examples[len(taught):], cost).Accuracy
			t.Logf("Mien %.2f%%, scikit-learn %.2f%%", 100*ours, 100*theirs)
			require.GreaterOrEqual(t, ours, max(theirs-0.01, 0.66))
		})
	}
}

// featuresOf returns what a built-in SVM reads of each sample, standardised.
func featuresOf(t *testing.T, name string, samples []dataset.Sample) (examples []svm.Example) {
	file, card, err := expression.Read(name)
	require.NoError(t, err)
	network, err := expression.New(card.Design)
	require.NoError(t, err)
	_, err = network.Restore(file)
	require.NoError(t, err)
	require.NoError(t, network.LoadBackbone())
	extractor, err := expression.OpenFeatures(network)
	require.NoError(t, err)
	defer extractor.Close()
	for _, sample := range samples {
		features, err := extractor.Of(sample.Face)
		require.NoError(t, err)
		examples = append(examples, svm.Example{Features: features, Label: sample.Label()})
	}
	svm.Standardise(examples, []int{len(examples[0].Features)})
	return examples
}
