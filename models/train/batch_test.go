package train

import (
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/models/autodiff"
	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/imaging"
)

func TestBatchIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	const size = 16
	teachers, err := expression.LoadEnsemble(expression.Default, "affemonet")
	require.NoError(t, err)
	defer teachers.Close()
	card, random := teachers[0].Card, rand.New(rand.NewPCG(1, 1))
	network, err := expression.New(card.Design)
	require.NoError(t, err)
	network.Initialise(random)
	program, err := autodiff.Forward(network.Graph, size, 1)
	require.NoError(t, err)
	defer program.Close()

	job := Job{Recipe: Recipe{Method: Methods[Usual]}, Data: &dataset.Set{}}
	for i := range size {
		sample := dataset.Sample{Face: codecs.NewPlane(card.Size, card.Size), Votes: make(codecs.Floats, len(card.Labels))}
		imaging.AddGaussian(sample.Face, imaging.NoiseAt(10), random)
		sample.Votes[i%len(card.Labels)] = 1
		job.Data.Train = append(job.Data.Train, sample)
	}
	batch := func(threads int, seed uint64) []float32 {
		job.Threads = threads
		d := &descent{
			trainer: &trainer{run: run{Job: job}, describer: teachers[0].Describer}, program: program, teachers: teachers,
			targets: make([]float32, size*len(card.Labels)), locality: &locality{labels: make([]int, size)},
		}
		random := rand.New(rand.NewPCG(seed, 0))
		require.NoError(t, d.fill(random.Perm(size), random))
		require.NoError(t, program.Run())
		return slices.Concat(d.targets, program.Output())
	}
	alone := batch(1, 1)
	require.NotEqual(t, alone, batch(1, 2))
	require.Equal(t, alone, batch(5, 1))
}

func TestMixBlendsAShareOfTheFacesByLessThanHalf(t *testing.T) {
	flat := func(grey byte) dataset.Sample {
		face := codecs.NewPlane(8, 8)
		imaging.Fill(face, image.Rect(0, 0, 8, 8), grey)
		return dataset.Sample{Face: face}
	}
	job := Job{Recipe: Recipe{Mix: 0.6}, Data: &dataset.Set{Train: []dataset.Sample{flat(0), flat(200)}}}
	d := &descent{trainer: &trainer{run: run{Job: job}}}
	random := rand.New(rand.NewPCG(1, 1))
	blends := 0
	for range 1000 {
		view, err := d.view(0, random)
		require.NoError(t, err)
		require.LessOrEqual(t, view.Pix[0], byte(100))
		if view.Pix[0] > 0 {
			blends++
		}
	}
	require.InDelta(t, 300, blends, 50, "half of the partners are the face itself")

	job.Method = Methods[Usual]
	require.ErrorContains(t, job.Check(), "needs a --teacher")
}
