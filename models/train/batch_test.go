package train

import (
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
