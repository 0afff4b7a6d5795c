package expression

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/models/inference"
	"mien/models/nn"
)

// docs/extending.md quotes this file.

// tiny is three convolutions on the face with its light evened out.
func tiny(b *builder) *nn.Layer {
	b.side(b.Card.Size, 16)
	x, width := b.in("light"), b.widths()
	for _, channels := range []int{16, 32, 64} {
		x = x.Conv(width(channels), nn.Same(3)).Norm().ReLU().MaxPool(2)
	}
	return x.Average().Dense(b.classes)
}

func TestAddedNetwork(t *testing.T) {
	networks["tiny"] = tiny
	t.Cleanup(func() { delete(networks, "tiny") })
	n, err := New(Design{Name: "tiny", Labels: []string{"a", "b"}, Size: 48, Options: map[string]string{"width": "2"}})
	require.NoError(t, err)
	n.Initialise(rand.New(rand.NewPCG(1, 1)))
	file, err := Export(n.Graph, n.Card)
	require.NoError(t, err)
	model, err := Open(file, inference.CPU)
	require.NoError(t, err)
	defer model.Close()
	p, err := model.Read(codecs.NewPlane(48, 48))
	require.NoError(t, err)
	require.InDelta(t, 1, p[0]+p[1], 1e-6)
	require.Contains(t, Networks(), "tiny")
}
