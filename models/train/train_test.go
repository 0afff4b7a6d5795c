package train_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/train"
)

// stripes returns noisy pictures whose stripes lie flat or stand upright.
func stripes(n int, seed uint64) (samples []dataset.Sample) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range n {
		sample, phase := dataset.Sample{Face: codecs.NewPlane(32, 32), Votes: make(codecs.Floats, 2)}, random.IntN(8)
		sample.Votes[i%2] = 1
		for p := range sample.Face.Pix {
			along := []int{p / 32, p % 32}[i%2]
			sample.Face.Pix[p] = byte((along+phase)/4%2*150 + random.IntN(80))
		}
		samples = append(samples, sample)
	}
	return samples
}

func job(t *testing.T, seed uint64) train.Job {
	return train.Job{
		Recipe:     train.Recipe{Model: expression.Default, Epochs: 4, Batch: 8, Rate: 0.002, Decay: 0.05, Seed: seed},
		Data:       &dataset.Set{Name: "stripes", Labels: []string{"flat", "upright"}, Size: 32, Train: stripes(64, 1), Validation: stripes(40, 2)},
		Checkpoint: t.TempDir() + "/checkpoint", OnStep: func(int, int) {}, OnResult: func(string, float64) {},
	}
}

func TestTrainingLearnsAndResumesToTheSameModel(t *testing.T) {
	whole, err := train.Run(t.Context(), job(t, 1))
	require.NoError(t, err)
	card, err := expression.ReadCard(whole)
	require.NoError(t, err)
	require.Equal(t, expression.Accuracy{On: "stripes validation", N: 40, Share: 1}, card.Accuracy)

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	broken := job(t, 1)
	broken.OnStep = func(done, _ int) {
		if done == 19 {
			interrupt()
		}
	}
	_, err = train.Run(ctx, broken)
	require.ErrorIs(t, err, context.Canceled)

	broken.Resume = true
	reseeded := broken
	reseeded.Seed = 2
	_, err = train.Run(t.Context(), reseeded)
	require.ErrorContains(t, err, "same settings")
	resumed, err := train.Run(t.Context(), broken)
	require.NoError(t, err)
	require.True(t, bytes.Equal(whole, resumed))

	other, err := train.Run(t.Context(), job(t, 2))
	require.NoError(t, err)
	require.False(t, bytes.Equal(whole, other))
}

func TestSVMsLearn(t *testing.T) {
	for _, name := range []string{"lbp-svm", "hog-svm", "rarity-svm"} {
		j := job(t, 1)
		j.Model = name
		file, err := train.Run(t.Context(), j)
		require.NoError(t, err)
		card, err := expression.ReadCard(file)
		require.NoError(t, err)
		require.Equal(t, 1.0, card.Accuracy.Share, name)
	}
}
