package expression

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mien/models/backbone"
	"mien/models/nn"
)

const (
	format  = 1
	cardKey = "mien"
	output  = "logits"

	maxSize, maxLabels, maxInputs = 512, 1024, 8
)

// Card is what a model file says of itself, as JSON under the metadata key "mien".
type Card struct {
	Format int `json:"format"`
	Design
	// The network reads these descriptors of a grey face that is framed as Crop, and scaled to Input pixels square.
	Crop        string   `json:"crop"`
	Input       int      `json:"input"`
	Descriptors []string `json:"descriptors"`
	// Borrows names the ImageNet network whose public weights the file leaves out.
	Borrows  string   `json:"borrows,omitempty"`
	Accuracy Accuracy `json:"accuracy"`
	// Imported is set for a network that Mien did not train. It reads a view of its own, and no descriptors.
	Imported *Imported `json:"imported,omitempty"`
}

// Accuracy is the share of N faces that a model labelled rightly.
type Accuracy struct {
	On    string  `json:"on"`
	N     int     `json:"n"`
	Share float64 `json:"share"`
}

func (a Accuracy) String() string {
	if a.N == 0 {
		return "not measured"
	}
	return fmt.Sprintf("%.1f%% on %s, N = %d", 100*a.Share, a.On, a.N)
}

// Export returns the model file of a network.
func Export(g *nn.Graph, card Card) ([]byte, error) {
	text, err := json.Marshal(card)
	ours := func(p *nn.Param) bool { return card.Borrows == "" || backbone.Key(p) == "" }
	return g.Export(map[string]string{cardKey: string(text)}, ours), err
}

// ReadCard returns the card of a model file.
func ReadCard(file []byte) (Card, error) {
	var c Card
	parsed, err := nn.Parse(file)
	if err != nil {
		return c, err
	}
	metadata := parsed.Metadata()
	if metadata[cardKey] == "" {
		return c, errors.New("it does not name its labels and inputs, as a file from mien train does: mien import adds them")
	}
	if err := json.Unmarshal([]byte(metadata[cardKey]), &c); err != nil {
		return c, fmt.Errorf("its metadata is damaged: %w", err)
	}
	c.Input = cmp.Or(c.Input, c.Size)
	if err := c.check(); err != nil {
		return c, err
	}
	return c, parsed.Vet()
}

func (c Card) check() error {
	switch distinct := len(slices.Compact(slices.Sorted(slices.Values(c.Labels)))); {
	case c.Format != format:
		return fmt.Errorf("it has format %d, and this Mien reads format %d", c.Format, format)
	case c.Crop != FER2013:
		return fmt.Errorf("it asks for the unknown crop %q", c.Crop)
	case min(c.Size, c.Input) < 1 || max(c.Size, c.Input) > maxSize:
		return fmt.Errorf("its faces must be 1 to %d pixels wide", maxSize)
	case distinct != len(c.Labels) || distinct < 2 || distinct > maxLabels:
		return fmt.Errorf("it must have 2 to %d labels, all different", maxLabels)
	case c.Imported != nil:
		return c.Imported.check()
	case len(c.Descriptors) == 0 || len(c.Descriptors) > maxInputs:
		return fmt.Errorf("it must name 1 to %d inputs", maxInputs)
	}
	return nil
}

// Reads says in a few words what the network is given of a face.
func (c Card) Reads() string {
	if c.Imported != nil {
		return c.Imported.View.String()
	}
	return fmt.Sprintf("%s at %d px", strings.Join(c.Descriptors, ", "), c.Input)
}
