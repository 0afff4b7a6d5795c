package train_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/imaging"
	"mien/models/train"
)

func TestTuningKeepsWhatAModelKnowsOfItsLabels(t *testing.T) {
	face := imaging.Static(48, 48)
	read := func(name string, file []byte) []float32 {
		model, err := expression.Open(file, "cpu")
		require.NoError(t, err, name)
		defer model.Close()
		probabilities, err := model.Read(face)
		require.NoError(t, err)
		return probabilities
	}
	for _, name := range expression.Names() {
		if expression.IsSVM(name) {
			continue
		}
		start, card, err := expression.Read(name)
		require.NoError(t, err)
		samples := []dataset.Sample{{Face: face, Votes: []float32{1, 0, 0}}, {Face: face, Votes: []float32{0, 1, 0}}}
		j := job(t, 1)
		j.Recipe = train.Recipe{Model: name, Options: card.Options, From: name, Method: train.Methods[train.Tune]}
		j.Epochs, j.Rate, j.Checkpoint = 1, 1e-9, ""
		j.Data = &dataset.Set{Labels: []string{"Sad", "bored", "neutral"}, Size: 48, Train: samples, Validation: samples}
		tuned, err := train.Run(t.Context(), j)
		require.NoError(t, err, name)

		before, after := read(name, start), read(name, tuned)
		require.Equal(t, []string{"neutral", "sadness"}, []string{card.Labels[0], card.Labels[3]})
		require.InEpsilon(t, before[3]/before[0], after[0]/after[2], 1e-3, name)
	}
}

func TestMethodFollowsTheFacesAndTheirLabels(t *testing.T) {
	few := &dataset.Set{Labels: []string{"happiness", "sadness"}, Train: make([]dataset.Sample, 60)}
	require.Equal(t, train.Tune, train.MethodFrom([]string{"sad", "neutral", "happy"}, few))
	require.Equal(t, train.Relabel, train.MethodFrom([]string{"neutral", "happiness"}, few))
	require.Equal(t, train.Usual, train.MethodFrom(nil, &dataset.Set{Train: make([]dataset.Sample, train.FewFaces)}))
}
