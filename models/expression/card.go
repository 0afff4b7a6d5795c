package expression

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"mien/models/backbone"
	"mien/models/nn"
)

const (
	format  = 1
	cardKey = "mien"
	output  = "logits"
	// crop names the framing of Align.
	crop = "fer2013"

	maxSize, maxLabels, maxInputs = 512, 256, 8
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
}

// Accuracy is the share of N faces that a model labelled rightly.
type Accuracy struct {
	On    string  `json:"on"`
	N     int     `json:"n"`
	Share float64 `json:"share"`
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
		return c, errors.New("it does not name its labels and inputs, as a file from mien train does")
	}
	if err := json.Unmarshal([]byte(metadata[cardKey]), &c); err != nil {
		return c, fmt.Errorf("its metadata is damaged: %w", err)
	}
	c.Input = cmp.Or(c.Input, c.Size)
	switch distinct := len(slices.Compact(slices.Sorted(slices.Values(c.Labels)))); {
	case c.Format != format:
		return c, fmt.Errorf("it has format %d, and this Mien reads format %d", c.Format, format)
	case c.Crop != crop:
		return c, fmt.Errorf("it asks for the unknown crop %q", c.Crop)
	case min(c.Size, c.Input) < 1 || max(c.Size, c.Input) > maxSize:
		return c, fmt.Errorf("its faces must be 1 to %d pixels wide", maxSize)
	case distinct != len(c.Labels) || distinct < 2 || distinct > maxLabels:
		return c, fmt.Errorf("it must have 2 to %d labels, all different", maxLabels)
	case len(c.Descriptors) == 0 || len(c.Descriptors) > maxInputs:
		return c, fmt.Errorf("it must name 1 to %d inputs", maxInputs)
	}
	return c, parsed.Vet()
}
