package expression

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mien/models/backbone"
	"mien/models/nn"
)

// Default names the model that runs unless another is asked for.
const Default = Compact

// Each network adds its layers to a builder, and returns the logits.
var networks = map[string]func(*builder) *nn.Layer{
	DualChannel:    dualChannel,
	Compact:        compact,
	"affemonet":    affEmoNet,
	"pal":          pal,
	"derl":         derl,
	"resnet":       resNet,
	"lbp-svm":      svm("lbp", "none"),
	"hog-svm":      svm("hog", "none"),
	"rarity-svm":   svm("rarity_histogram", "none"),
	"resnet18-svm": svm("none", "resnet18"),
}

// Networks lists those that can be trained.
func Networks() []string { return slices.Sorted(maps.Keys(networks)) }

// Design says which network to build.
type Design struct {
	Name   string   `json:"name"`
	Labels []string `json:"labels"`
	// Size is the side of the aligned faces, in pixels.
	Size int `json:"size"`
	// Options are the network's own, such as its width.
	Options map[string]string `json:"options,omitempty"`
}

// Network is an untrained graph, with what its training needs to know.
type Network struct {
	*nn.Graph
	Card Card
	// Heads are the layers of logits that are trained, each with the weight of its loss. The last is the output.
	Heads []Head
	// Features are what an SVM reads, or what the locality-preserving loss of this weight acts on.
	Features []*nn.Layer
	Locality float32
	// Flood is the level below which the loss is raised and not lowered.
	Flood float32
	// Backbone names the ImageNet network within, if there is one.
	Backbone string
	// Generator is the part that is trained first, on pairs of faces, and then frozen.
	Generator *nn.Graph
}

// Head is a layer of logits.
type Head struct {
	Logits *nn.Layer
	Weight float32
}

// New builds a network. Its card has every option, given or not.
func New(d Design) (*Network, error) {
	build, ok := networks[d.Name]
	if !ok {
		return nil, fmt.Errorf("no network is named %q; there are: %s", d.Name, strings.Join(Networks(), ", "))
	}
	b := newBuilder(d)
	logits := build(b)
	logits.Output(output)
	b.Heads = append(b.Heads, Head{logits, 1})
	for _, name := range slices.Sorted(maps.Keys(d.Options)) {
		if _, read := b.Card.Options[name]; !read {
			b.fail("%s has no option %q; it has %s", d.Name, name, strings.Join(slices.Sorted(maps.Keys(b.Card.Options)), ", "))
		}
	}
	return &b.Network, errors.Join(b.errs...)
}

// LoadBackbone gives the ImageNet network within, if there is one, its public weights.
func (n *Network) LoadBackbone() error {
	if n.Backbone == "" {
		return nil
	}
	return backbone.Named(n.Backbone).Load(n.Graph)
}

// whole returns a model file that borrows weights, with those in it.
func whole(file []byte, card Card) ([]byte, error) {
	n, err := New(card.Design)
	if err != nil {
		return nil, err
	}
	missing, err := n.Restore(file)
	if err != nil {
		return nil, err
	} else if i := slices.IndexFunc(missing, func(p *nn.Param) bool { return backbone.Key(p) == "" }); i >= 0 {
		return nil, fmt.Errorf("it lacks the weights %s", missing[i].Name)
	}
	err = n.LoadBackbone()
	return n.ONNX(), err
}
