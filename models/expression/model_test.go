package expression_test

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/models/expression"
	"mien/models/inference"
	"mien/models/nn"
)

var twoLabels = expression.Design{Name: expression.Default, Size: 48, Labels: []string{"a", "b"}}

func TestWrongOptionsAreNamed(t *testing.T) {
	for message, option := range map[string][3]string{
		"it has alpha, beta, input, width": {"dual-channel", "wdith", "2"},
		"width must be a number from":      {"derl", "width", "NaN"},
		"multiple of 14":                   {"pal", "input", "48"},
		"backbone must be resnet18 or":     {"resnet", "backbone", "inception_v3"},
		"gabor is a map":                   {"lbp-svm", "histograms", "gabor"},
		"a backbone or histograms":         {"lbp-svm", "histograms", "none"},
	} {
		design := twoLabels
		design.Name, design.Options = option[0], map[string]string{option[1]: option[2]}
		_, err := expression.New(design)
		require.ErrorContains(t, err, message)
	}
}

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
	network, err := expression.New(twoLabels)
	require.NoError(t, err)
	g, card := network.Graph, network.Card
	g.Initialise(rand.New(rand.NewPCG(1, 1)))
	for _, change := range []func(*expression.Card){
		func(c *expression.Card) { c.Format++ },
		func(c *expression.Card) { c.Size = 1 << 20 },
		func(c *expression.Card) { c.Input = 32 },
		func(c *expression.Card) { c.Borrows, c.Options = "resnet18", map[string]string{"width": "1e9"} },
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

func TestCraftedOrCutOffFileNeverCrashes(t *testing.T) {
	file, _, err := expression.Read("../train/testdata/format-1/stripes.onnx")
	require.NoError(t, err)
	_, err = expression.Open(bytes.ReplaceAll(file, []byte("Relu"), []byte("Loop")), inference.CPU)
	require.ErrorContains(t, err, `the operator "Loop"`)
	_, _, err = expression.Read("/dev/zero")
	require.ErrorContains(t, err, "a plain file")

	random, refused := rand.New(rand.NewPCG(1, 1)), 0
	marks := regexp.MustCompile(`kernel_shape|strides|pads|group|batch|weights`).FindAllIndex(file, -1)
	for range 300 {
		_, err := expression.Open(file[:random.IntN(len(file))], inference.CPU)
		require.Error(t, err)
		crafted := bytes.Clone(file)
		crafted[marks[random.IntN(len(marks))][1]+random.IntN(12)] = byte(random.IntN(256))
		if model, err := expression.Open(crafted, inference.CPU); err != nil {
			refused++
		} else {
			model.Close()
		}
	}
	require.Greater(t, refused, 200)
}

func FuzzReadCard(f *testing.F) {
	network, _ := expression.New(twoLabels)
	file, _ := expression.Export(&nn.Graph{}, network.Card)
	f.Add(file)
	f.Add(file[:len(file)/2])
	f.Fuzz(func(t *testing.T, file []byte) {
		if card, err := expression.ReadCard(file); err == nil {
			require.Positive(t, card.Size)
			require.Greater(t, len(card.Labels), 1)
		}
	})
}
