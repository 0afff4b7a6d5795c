package expression

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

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
	Format int      `json:"format"`
	Name   string   `json:"name"`
	Labels []string `json:"labels"`
	// The network reads these descriptors of a grey face, framed as Crop and Size pixels square.
	Crop        string   `json:"crop"`
	Size        int      `json:"size"`
	Descriptors []string `json:"descriptors"`
	Accuracy    Accuracy `json:"accuracy"`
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
	return g.ONNX(map[string]string{cardKey: string(text)}), err
}

// ReadCard returns the card of a model file.
func ReadCard(file []byte) (Card, error) {
	var c Card
	metadata, err := nn.Metadata(file)
	if err != nil {
		return c, err
	}
	if metadata[cardKey] == "" {
		return c, errors.New("it does not name its labels and inputs, as a file from mien train does")
	}
	if err := json.Unmarshal([]byte(metadata[cardKey]), &c); err != nil {
		return c, fmt.Errorf("its metadata is damaged: %w", err)
	}
	switch distinct := len(slices.Compact(slices.Sorted(slices.Values(c.Labels)))); {
	case c.Format != format:
		return c, fmt.Errorf("it has format %d, and this Mien reads format %d", c.Format, format)
	case c.Crop != crop:
		return c, fmt.Errorf("it asks for the unknown crop %q", c.Crop)
	case c.Size < 1 || c.Size > maxSize:
		return c, fmt.Errorf("its input size is %d; the limit is %d", c.Size, maxSize)
	case distinct != len(c.Labels) || distinct < 2 || distinct > maxLabels:
		return c, fmt.Errorf("it must have 2 to %d labels, all different", maxLabels)
	case len(c.Descriptors) == 0 || len(c.Descriptors) > maxInputs:
		return c, fmt.Errorf("it must name 1 to %d inputs", maxInputs)
	}
	return c, nil
}
