// Package expression holds the networks that read a facial expression, and serves their files.
package expression

import (
	"errors"
	"fmt"
	"math"

	"mien/codecs"
	"mien/models/descriptor"
	"mien/models/imaging"
	"mien/models/inference"
	"mien/models/nn"
)

// Describer computes a model's inputs. It is safe for concurrent use.
type Describer struct {
	descriptors []descriptor.Descriptor
	// length counts the values of them all, for a face with this side.
	length, side int
}

// NewDescriber returns the describer for the model with this card.
func NewDescriber(card Card) (Describer, error) {
	d := Describer{side: card.Input}
	for _, name := range card.Descriptors {
		next, err := descriptor.New(name, card.Input)
		if err != nil {
			return d, err
		}
		d.descriptors, d.length = append(d.descriptors, next), d.length+next.Shape.Len()
	}
	return d, nil
}

// Describe returns the descriptors of an aligned face, one after another.
func (d Describer) Describe(face codecs.Plane) ([]float32, error) {
	if face.Width != d.side {
		scaled, zoom := codecs.NewPlane(d.side, d.side), float64(face.Width)/float64(d.side)
		if err := imaging.Warp(scaled, face, codecs.Scaling(zoom, zoom)); err != nil {
			return nil, err
		}
		face = scaled
	}
	values, at := make([]float32, d.length), 0
	for _, next := range d.descriptors {
		if err := next.Compute(face, values[at:][:next.Shape.Len()]); err != nil {
			return nil, err
		}
		at += next.Shape.Len()
	}
	return values, nil
}

// Model is a loaded model file. It is safe for concurrent use.
type Model struct {
	Card
	Describer
	// Bytes is the size of its network, with any weights that it borrows.
	Bytes   int
	session *inference.Session
}

// Open loads a model file.
func Open(file []byte, device inference.Device) (*Model, error) {
	card, err := ReadCard(file)
	if err != nil {
		return nil, err
	}
	m := &Model{Card: card}
	if m.Describer, err = NewDescriber(card); err != nil {
		return nil, err
	}
	if card.Borrows != "" {
		if file, err = whole(file, card); err != nil {
			return nil, err
		}
	}
	m.Bytes = len(file)
	if m.session, err = inference.Open(file, device, card.Descriptors, []string{output}); err != nil {
		return nil, err
	}
	// A network that does not fit its card fails here, and not on the first face.
	if _, err := m.Classify([][]float32{make([]float32, m.length)}); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// Close frees the model.
func (m *Model) Close() { m.session.Close() }

// Read returns the probability of each label for one aligned face.
func (m *Model) Read(face codecs.Plane) (codecs.Floats, error) {
	inputs, err := m.Describe(face)
	if err != nil {
		return nil, err
	}
	probabilities, err := m.Classify([][]float32{inputs})
	if err != nil {
		return nil, err
	}
	return probabilities[0], nil
}

// Classify returns the probability of each label for each face, given what Describe made of it.
// A face's result does not depend on the rest of the batch.
func (m *Model) Classify(faces [][]float32) ([]codecs.Floats, error) {
	logits, err := m.run(faces, len(m.Labels))
	if err != nil {
		return nil, err
	}
	probabilities := make([]codecs.Floats, len(faces))
	for j := range faces {
		probabilities[j] = logits.Sample(j)
		if nn.Softmax(probabilities[j]); math.IsNaN(float64(probabilities[j][0])) {
			return nil, errors.New("the model's output is not a number")
		}
	}
	return probabilities, nil
}

// run returns the network's output, which has so many values for each face.
func (m *Model) run(faces [][]float32, length int) (inference.Tensor, error) {
	inputs, outputs := make([]inference.Tensor, len(m.descriptors)), make([]inference.Tensor, 1)
	for i, d := range m.descriptors {
		inputs[i].Resize(len(faces), d.Shape.C, d.Shape.H, d.Shape.W)
	}
	for j, face := range faces {
		if len(face) != m.length {
			return outputs[0], fmt.Errorf("the model reads %d values a face, not %d", m.length, len(face))
		}
		for i := range inputs {
			face = face[copy(inputs[i].Sample(j), face):]
		}
	}
	outputs[0].Resize(len(faces), length, 1, 1)
	return outputs[0], m.session.Run(inputs, outputs)
}
