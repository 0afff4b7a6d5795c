package train_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/imaging"
	"mien/models/nn"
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

func TestANetworkStartsFromAnotherThatBeginsWithItsLayers(t *testing.T) {
	samples := []dataset.Sample{
		{Face: imaging.Static(48, 48), Votes: []float32{1, 0}},
		{Face: imaging.Static(48, 48), Votes: []float32{0, 1}},
	}
	start := func(from string, options map[string]string) ([]byte, error) {
		j := job(t, 1)
		j.Recipe = train.Recipe{Model: expression.Compact, Options: options, From: from, Method: train.Methods[train.Tune]}
		j.Epochs = 1
		j.Data = &dataset.Set{Labels: []string{"neutral", "happiness"}, Size: 48, Train: samples, Validation: samples}
		return train.Run(t.Context(), j)
	}
	params := func(file []byte) []*nn.Param {
		card, err := expression.ReadCard(file)
		require.NoError(t, err)
		network, err := expression.New(card.Design)
		require.NoError(t, err)
		missing, err := network.Restore(file)
		require.NoError(t, err)
		require.Empty(t, missing)
		return network.Params()
	}
	donor, _, err := expression.Read("dual-channel")
	require.NoError(t, err)
	trained, err := start("dual-channel", nil)
	require.NoError(t, err)
	ours, theirs := params(trained), params(donor)
	const lastLayer = 2 // its weights and its bias, which alone were trained
	for i, p := range ours[:len(ours)-lastLayer] {
		require.Equal(t, theirs[i].Data, p.Data, p.Name)
	}

	_, err = start("dual-channel", map[string]string{"width": "2"})
	require.ErrorContains(t, err, "cannot start from")
	for _, other := range []string{"affemonet", "hog-svm"} {
		_, err = start(other, nil)
		require.ErrorContains(t, err, "cannot start from")
	}
}

func TestMethodFollowsTheFacesAndTheirLabels(t *testing.T) {
	few := &dataset.Set{Labels: []string{"happiness", "sadness"}, Train: make([]dataset.Sample, 60)}
	require.Equal(t, train.Tune, train.MethodFrom([]string{"sad", "neutral", "happy"}, few))
	require.Equal(t, train.Relabel, train.MethodFrom([]string{"neutral", "happiness"}, few))
	require.Equal(t, train.Usual, train.MethodFrom(nil, &dataset.Set{Train: make([]dataset.Sample, train.FewFaces)}))
}
