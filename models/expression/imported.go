package expression

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"mien/codecs"
	"mien/models/descriptor"
	"mien/models/imaging"
	"mien/models/inference"
	"mien/models/nn"
)

// Affects are the names of the outputs that are no labels, in the order of a face's Affect.
var Affects = []string{codecs.Valence: "valence", codecs.Arousal: "arousal"}

// Imported is what a card says of a network that Mien did not train. That network stands in an nn.Wrapper.
type Imported struct {
	View View `json:"view"`
	// Standardised is set if the wrapper takes each crop less its mean and over its deviation, and not as
	// levels from 0 to 255.
	Standardised bool `json:"standardised,omitempty"`
	// Affect names the values that follow those of the labels.
	Affect []string `json:"affect,omitempty"`
	// Probabilities is set if the network ends in a softmax of its own.
	Probabilities bool `json:"probabilities,omitempty"`
	// Unbatched is set if the network can take only one face at a time.
	Unbatched bool `json:"unbatched,omitempty"`
}

func (i *Imported) check() error {
	unknown := func(name string) bool { return !slices.Contains(Affects, name) }
	if len(i.Affect) > len(Affects) || slices.ContainsFunc(i.Affect, unknown) {
		return errors.New("beside its labels it may give only valence and arousal, once each")
	}
	return i.View.check()
}

// descriptor returns what turns a crop, as one plane, into the wrapper's input.
func (i *Imported) descriptor() descriptor.Descriptor {
	d := descriptor.Descriptor{Shape: nn.Shape{C: i.View.Channels(), H: i.View.Size, W: i.View.Size}, Compute: levels}
	if i.Standardised {
		d.Compute = descriptor.Image
	}
	return d
}

func levels(crop codecs.Plane, out []float32) error {
	for i, level := range crop.Pix {
		out[i] = float32(level)
	}
	return nil
}

// affect returns a face's Affect, given the values that follow those of the labels.
func (i *Imported) affect(values []float32) codecs.Floats {
	affect := slices.Repeat(codecs.Floats{float32(math.NaN())}, len(Affects))
	for at, name := range i.Affect {
		affect[slices.Index(Affects, name)] = values[at]
	}
	return affect
}

// HasCard reports whether a file is a model of Mien's already.
func HasCard(file *nn.File) bool { return file.Metadata()[cardKey] != "" }

// ImportedCard returns the card of an imported network, or says why it cannot have one.
func ImportedCard(labels []string, imported Imported) (Card, error) {
	// The aligned face still gives the quality and the descriptors.
	const size = 48
	design := Design{Name: "imported", Labels: labels, Size: size}
	card := Card{Format: format, Design: design, Crop: FER2013, Input: size, Imported: &imported}
	return card, card.check()
}

// Import returns the model file of a wrapped network. It runs the network to fill in the card's
// Probabilities and Unbatched.
func Import(wrapped *nn.File, card Card) ([]byte, error) {
	model, err := open(wrapped.Bytes(), card, inference.CPU)
	if err != nil {
		return nil, fmt.Errorf("it does not run on one face in %s, for %d labels: %w", card.Reads(), len(card.Labels), err)
	}
	defer model.Close()
	if err := model.probe(); err != nil {
		return nil, err
	}
	text, err := json.Marshal(card)
	wrapped.SetMetadata(cardKey, string(text))
	return wrapped.Bytes(), err
}

// probe runs an imported network on some pictures, one by one and then as a batch.
func (m *Model) probe() error {
	var faces [][]float32
	var alone []codecs.Floats
	for _, size := range []int{4, 12, 48} { // noise, from coarse to fine
		face, err := m.Describe(imaging.Static(size, size))
		if err != nil {
			return err
		}
		outputs, err := m.outputs([][]float32{face})
		if err != nil {
			return err
		}
		faces = append(faces, face)
		alone = append(alone, outputs[0])
	}
	m.Imported.Probabilities = !slices.ContainsFunc(alone, func(output codecs.Floats) bool {
		return !isDistribution(output[:len(m.Labels)])
	})
	together, err := m.outputs(faces)
	m.Imported.Unbatched = err != nil || !slices.EqualFunc(slices.Concat(alone...), slices.Concat(together...), near)
	return nil
}

func isDistribution(values []float32) bool {
	var sum float32
	for _, v := range values {
		sum += v
	}
	return slices.Min(values) >= 0 && near(sum, 1)
}

// near allows for the rounding of float16.
func near(a, b float32) bool { return max(a-b, b-a) <= 0.002*max(1, a, -a) }
