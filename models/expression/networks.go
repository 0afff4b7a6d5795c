package expression

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mien/models/descriptor"
	"mien/models/nn"
)

// Default names the model that runs unless another is asked for.
const Default = "dual-channel"

// A network builds on its inputs, and returns the logits.
type network func(in inputs, classes int) *nn.Layer

// inputs adds the input that the descriptor with this name feeds.
type inputs func(descriptor string) *nn.Layer

var networks = map[string]network{
	Default:      dualChannel,
	"affemonet":  affEmoNet,
	Occlusion:    occlusion,
	"lbp-svm":    svm("lbp"),
	"hog-svm":    svm("hog"),
	"rarity-svm": svm("rarity_histogram"),
}

// Names lists the networks that read expressions.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(networks)), func(name string) bool { return name == Occlusion })
}

// New returns the named network, untrained, for faces of size×size pixels.
func New(name string, size int, labels []string) (*nn.Graph, Card, error) {
	build, ok := networks[name]
	if !ok {
		return nil, Card{}, fmt.Errorf("no network is named %q; there are: %s", name, strings.Join(Names(), ", "))
	}
	g, card := &nn.Graph{}, Card{Format: format, Name: name, Labels: labels, Crop: crop, Size: size}
	var errs error
	build(func(name string) *nn.Layer {
		d, err := descriptor.New(name, size)
		errs, card.Descriptors = errors.Join(errs, err), append(card.Descriptors, name)
		return g.Input(name, d.Shape)
	}, len(labels)).Output(output)
	return g, card, errs
}
