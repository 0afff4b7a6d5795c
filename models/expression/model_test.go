package expression_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/models/expression"
	"mien/models/inference"
	"mien/models/nn"
)

func TestBatchDoesNotChangeAFacesResult(t *testing.T) {
	file, _, err := expression.Read(expression.Default)
	require.NoError(t, err)
	model, err := expression.Open(file, inference.CPU)
	require.NoError(t, err)
	defer model.Close()
	faces, noise := make([][]float32, 13), rand.NewChaCha8([32]byte{})
	for i := range faces {
		face := codecs.NewPlane(model.Size, model.Size)
		_, _ = noise.Read(face.Pix)
		faces[i], err = model.Describe(face)
		require.NoError(t, err)
	}
	together, err := model.Classify(faces)
	require.NoError(t, err)
	for i := range faces {
		alone, err := model.Classify(faces[i : i+1])
		require.NoError(t, err)
		require.Equal(t, together[i], alone[0])
	}
}

func TestFileThatDoesNotFitItsCardIsAnError(t *testing.T) {
	g, card, err := expression.New(expression.Default, 48, []string{"a", "b"})
	require.NoError(t, err)
	g.Initialise(rand.New(rand.NewPCG(1, 1)))
	for _, change := range []func(*expression.Card){
		func(c *expression.Card) { c.Format++ },
		func(c *expression.Card) { c.Size = 1 << 20 },
		func(c *expression.Card) { c.Size = 32 },
		func(c *expression.Card) { c.Labels = []string{"a", "a"} },
		func(c *expression.Card) { c.Labels = []string{"a", "b", "c"} },
		func(c *expression.Card) { c.Descriptors = []string{"image", "smell"} },
	} {
		wrong := card
		change(&wrong)
		file, err := expression.Export(g, wrong)
		require.NoError(t, err)
		_, err = expression.Open(file, inference.CPU)
		require.Error(t, err, "%+v", wrong)
	}
}

func FuzzReadCard(f *testing.F) {
	_, card, _ := expression.New(expression.Default, 48, []string{"a", "b"})
	file, _ := expression.Export(&nn.Graph{}, card)
	f.Add(file)
	f.Add(file[:len(file)/2])
	f.Fuzz(func(t *testing.T, file []byte) {
		if card, err := expression.ReadCard(file); err == nil {
			require.Positive(t, card.Size)
			require.Greater(t, len(card.Labels), 1)
		}
	})
}
