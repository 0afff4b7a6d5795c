// Package foreign makes a model of an image classifier that another tool exported as ONNX.
package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"mien/models/expression"
	"mien/models/nn"
)

// The orders of colours that a network may read.
const (
	RGB  = "rgb"
	BGR  = "bgr"
	Grey = "grey"
)

// Settings say what a classifier reads and gives. A field with its zero value is not given.
type Settings struct {
	// Labels name the classifier's scores, in order. Those that are valence and arousal are no labels.
	Labels []string
	// Size is the side of its input in pixels, and Channels counts that input's channels.
	Size, Channels int
	Colour         string
	// Pixels run from 0 to Range. Then Mean is taken off, and the rest is divided by Std. Each has a value
	// for each of the network's channels, or one for all.
	Range     float64
	Mean, Std []float64
	// Standardise takes each crop less its own mean and over its own deviation, in place of those three.
	Standardise bool
	// Framing and Margin are as in expression.View.
	Framing string
	Margin  *float64
}

// or returns the settings with those of others where none is given.
func (s Settings) or(others Settings) Settings {
	s.Size = cmp.Or(s.Size, others.Size)
	s.Channels = cmp.Or(s.Channels, others.Channels)
	s.Colour = cmp.Or(s.Colour, others.Colour)
	s.Range = cmp.Or(s.Range, others.Range)
	s.Framing = cmp.Or(s.Framing, others.Framing)
	s.Margin = cmp.Or(s.Margin, others.Margin)
	if s.Labels == nil {
		s.Labels = others.Labels
	}
	if s.Mean == nil {
		s.Mean = others.Mean
	}
	if s.Std == nil {
		s.Std = others.Std
	}
	return s
}

// Import returns the model file of an ONNX classifier, and all the settings that it has. Each setting is
// the given one, or else that of the file's own input, or else the one found beside the file, or else the usual.
func Import(file []byte, given, found Settings) ([]byte, Settings, error) {
	network, err := nn.Parse(file)
	if err != nil {
		return nil, given, err
	}
	if expression.HasCard(network) {
		return nil, given, errors.New("it is a model of Mien's already, which --model takes as it is")
	}
	if err := network.Vet(); err != nil {
		return nil, given, err
	}
	input, err := readInput(network.Inputs())
	if err != nil {
		return nil, given, err
	}
	s, err := input.settle(given, found)
	if err != nil {
		return nil, s, err
	}
	answer, err := readOutputs(network.Outputs(), s.Labels)
	if err != nil {
		return nil, s, err
	}
	view := expression.View{Size: s.Size, Colour: s.Colour != Grey, Framing: s.Framing, Margin: *s.Margin}
	imported := expression.Imported{View: view, Standardised: s.Standardise, Affect: answer.affect}
	card, err := expression.ImportedCard(answer.labels, imported)
	if err != nil {
		return nil, s, err
	}
	mix, bias := s.normalisation(view.Channels())
	network.Wrap(nn.Wrapper{
		Takes: nn.Shape{C: view.Channels(), H: view.Size, W: view.Size},
		Input: input.Port, Mix: mix, Bias: bias, ChannelsLast: input.channelsLast,
		Outputs: answer.outputs, Order: answer.order,
	})
	file, err = expression.Import(network, card)
	return file, s, err
}

// normalisation returns the wrapper's Mix and Bias, for a crop with so many planes.
func (s Settings) normalisation(planes int) (mix [][]float32, bias []float32) {
	for channel := range s.Channels {
		gain, offset := 1.0, 0.0
		if !s.Standardise {
			mean, std := s.Mean[channel%len(s.Mean)], s.Std[channel%len(s.Std)]
			gain = s.Range / 255 / std
			offset = -mean / std
		}
		row := make([]float32, planes)
		row[channel%planes] = float32(gain)
		if s.Colour == BGR {
			slices.Reverse(row)
		}
		mix = append(mix, row)
		bias = append(bias, float32(offset))
	}
	return mix, bias
}

// String says how a face is prepared, as the flags of mien import would.
func (s Settings) String() string {
	text := fmt.Sprintf("--size %d --colour %s --framing %s --margin %.4g", s.Size, s.Colour, s.Framing, *s.Margin)
	if s.Standardise {
		return text + " --standardise"
	}
	return fmt.Sprintf("%s --range %.6g --mean %s --std %s", text, s.Range, commas(s.Mean), commas(s.Std))
}

func commas(values []float64) (text string) {
	for _, v := range values {
		text += fmt.Sprintf(",%.6g", v)
	}
	return text[1:]
}
