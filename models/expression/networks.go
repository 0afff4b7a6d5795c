package expression

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mien/models/nn"
)

// Default names the model that runs unless another is asked for.
const Default = "dual-channel"

// A network adds its layers to a graph and returns the logits. It names each input after the
// descriptor that feeds it.
type network func(g *nn.Graph, size, classes int) *nn.Layer

var networks = map[string]network{
	Default: dualChannel,
}

// Names lists the networks.
func Names() string { return strings.Join(slices.Sorted(maps.Keys(networks)), ", ") }

// New returns the named network, untrained, for faces of size×size pixels.
func New(name string, size int, labels []string) (*nn.Graph, Card, error) {
	build, ok := networks[name]
	if !ok {
		return nil, Card{}, fmt.Errorf("no network is named %q; there are: %s", name, Names())
	}
	g := &nn.Graph{}
	build(g, size, len(labels)).Output(output)
	card := Card{Format: format, Name: name, Labels: labels, Crop: crop, Size: size}
	for _, in := range g.Inputs() {
		card.Descriptors = append(card.Descriptors, in.Name)
	}
	return g, card, nil
}
