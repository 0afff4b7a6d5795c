package train_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/backbone/backbonetest"
	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/train"
)

// stripes returns noisy pictures whose stripes lie flat or stand upright.
func stripes(n int, seed uint64) (samples []dataset.Sample) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range n {
		sample, phase := dataset.Sample{Face: codecs.NewPlane(32, 32), Votes: make(codecs.Floats, 2), Subject: strconv.Itoa(i / 2)}, random.IntN(8)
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
	method := train.Methods[train.Usual]
	method.Epochs, method.Batch, method.Rate = 4, 8, 0.002
	return train.Job{
		Recipe:     train.Recipe{Model: "dual-channel", Method: method, Seed: seed},
		Data:       &dataset.Set{Name: "stripes", Labels: []string{"flat", "upright"}, Size: 32, Train: stripes(64, 1), Validation: stripes(40, 2)},
		Checkpoint: t.TempDir() + "/checkpoint", OnStep: func(int, int) {}, OnResult: func(string) {},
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

// learn runs a job, whose model must then tell the stripes apart.
func learn(t *testing.T, j train.Job) (file []byte, card expression.Card) {
	t.Helper()
	needBackbone(t, j)
	file, err := train.Run(t.Context(), j)
	require.NoError(t, err)
	card, err = expression.ReadCard(file)
	require.NoError(t, err)
	require.GreaterOrEqual(t, card.Accuracy.Share, 0.95, "%+v", j.Recipe)
	return file, card
}

func TestEveryNetworkLearns(t *testing.T) {
	for _, name := range expression.Networks() {
		t.Run(name, func(t *testing.T) { learnWith(t, name) })
	}
}

// needBackbone skips the test if the job's network has a backbone whose weights cannot be had.
func needBackbone(t *testing.T, j train.Job) {
	network, err := expression.New(expression.Design{Name: j.Model, Labels: j.Data.Labels, Size: j.Data.Size, Options: j.Options})
	require.NoError(t, err)
	if network.Backbone != "" {
		backbonetest.Need(t, network.Backbone)
	}
}

func learnWith(t *testing.T, name string) {
	j := job(t, 1)
	j.Model, j.Options = name, map[string]map[string]string{"resnet": {"input": "32", "depth": "25"}, "pal": {"input": "28", "depth": "25"}}[name]
	for i, s := range stripes(2, 3) {
		j.Pairs = append(j.Pairs, dataset.Pair{Face: s.Face, Neutral: codecs.NewPlane(32, 32), Subject: strconv.Itoa(i)})
	}
	var said []string
	j.OnResult = func(line string) { said = append(said, line) }
	file, card := learn(t, j)
	if name == "derl" {
		require.Contains(t, said[0], "generator: 1 held-back faces")
	}
	if name == "resnet18-svm" {
		require.Equal(t, "resnet18", card.Borrows)
		require.Less(t, len(file), 100_000, "the backbone's weights are not ours to store")
	}
}

func TestSVMOnAFineTunedResNetAndAHistogram(t *testing.T) {
	j := job(t, 1)
	j.Model, j.Options = "resnet", map[string]string{"input": "32", "depth": "25"}
	tuned, _ := learn(t, j)
	j.Model, j.From, j.Options = "resnet18-svm", kit.Write(t, t.TempDir()+"/tuned.onnx", string(tuned)), map[string]string{"depth": "25", "histograms": "lbp:16"}
	_, card := learn(t, j)
	require.Equal(t, []string{"", "image", "lbp:16"}, append([]string{card.Borrows}, card.Descriptors...))
	j.Options["depth"] = "50"
	_, err := train.Run(t.Context(), j)
	require.ErrorContains(t, err, "cannot start from")
}

func TestEveryRecipeLearns(t *testing.T) {
	kit.NeedLong(t)
	for _, method := range train.Methods {
		if method.LastLayer { // It needs a model to start from, and has tests of its own.
			continue
		}
		j := job(t, 1)
		j.Method = method
		j.Epochs, j.Batch, j.Balance = 6, 8, 0.5
		learn(t, j)
	}
}

func TestTeacherGivesHalfOfEachTarget(t *testing.T) {
	j := job(t, 1)
	teacher, _ := learn(t, j)
	for _, s := range j.Data.Train {
		s.Votes[0], s.Votes[1] = 0.5, 0.5
	}
	j.Teachers, j.Epochs = []string{kit.Write(t, t.TempDir()+"/teacher.onnx", string(teacher))}, 8
	learn(t, j)
	j.Model, j.Steady, j.Batch = expression.Compact, 1, 9
	learn(t, j)
}

func TestDisputedFacesAreLearntOnRequest(t *testing.T) {
	for disputed, want := range map[bool]int{false: 8, true: 11} {
		j, steps := job(t, 1), 0
		j.Disputed, j.Data.Disputed, j.Epochs, j.OnStep = disputed, stripes(24, 3), 1, func(done, _ int) { steps = done }
		_, err := train.Run(t.Context(), j)
		require.NoError(t, err)
		require.Equal(t, []int{want, 64}, []int{steps, len(j.Data.Train)})

		folds, err := j.Data.Folds(2)
		require.NoError(t, err)
		_, err = train.CrossValidate(t.Context(), j, folds)
		require.NoError(t, err)
		require.Equal(t, want-3, steps, "a fold trains on 46 of the 104 faces")
	}
}

func TestCrossValidationTestsEachFaceOnce(t *testing.T) {
	j := job(t, 1)
	j.Model = "lbp-svm"
	folds, err := j.Data.Folds(4)
	require.NoError(t, err)
	result, err := train.CrossValidate(t.Context(), j, folds)
	require.NoError(t, err)
	share, n := result.Confusion().Accuracy()
	require.Equal(t, []float64{1, 104}, []float64{share, float64(n)})
}

func TestPapersSizesTakeAStep(t *testing.T) {
	kit.NeedLong(t)
	for name, options := range map[string]map[string]string{
		"dual-channel": {"width": "4"},
		"pal":          {"input": "224", "backbone": "resnet50", "depth": "100"},
		"derl":         {"input": "64", "width": "8", "generator": "random"},
		"affemonet":    {"input": "120"},
	} {
		t.Run(name, func(t *testing.T) {
			j, steps := job(t, 1), 0
			j.Model, j.Options, j.Epochs, j.Checkpoint, j.OnStep = name, options, 1, "", func(done, _ int) { steps = done }
			j.Data.Train, j.Data.Validation = j.Data.Train[:2], j.Data.Validation[:1]
			needBackbone(t, j)
			_, err := train.Run(t.Context(), j)
			require.NoError(t, err, name)
			require.Equal(t, 1, steps)
		})
	}
}
