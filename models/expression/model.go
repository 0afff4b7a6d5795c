// Package expression holds the networks that read a facial expression, and serves their files.
package expression

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"mien/codecs"
	"mien/models/inference"
	"mien/models/nn"
)

// Model is a loaded model file. It is safe for concurrent use.
type Model struct {
	Card
	Describer
	// Bytes is the size of its network, with any weights that it borrows.
	Bytes   int
	session *inference.Session
	// turn is set where runs must not meet, because a GPU would join them into a batch.
	turn *sync.Mutex
}

// Open loads a model file.
func Open(file []byte, device inference.Device) (*Model, error) {
	card, err := ReadCard(file)
	if err != nil {
		return nil, err
	}
	return open(file, card, device)
}

func open(file []byte, card Card, device inference.Device) (m *Model, err error) {
	m = &Model{Card: card}
	if m.Describer, err = NewDescriber(card); err != nil {
		return nil, err
	}
	if card.Borrows != "" {
		if file, err = whole(file, card); err != nil {
			return nil, err
		}
	}
	m.Bytes = len(file)
	load, inputs, outputs := inference.Open, card.Descriptors, []string{output}
	if card.Imported != nil {
		load = inference.OpenForeign
		inputs, outputs = []string{nn.WrapperInput}, []string{nn.WrapperOutput}
		if card.Imported.Unbatched && device != inference.CPU {
			m.turn = new(sync.Mutex)
		}
	}
	if m.session, err = load(file, device, inputs, outputs); err != nil {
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

// Read returns the probability of each label for one aligned face, or for its crop, as Describe chooses.
func (m *Model) Read(face codecs.Plane, crops ...Crop) (codecs.Floats, error) {
	inputs, err := m.Describe(face, crops...)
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
	answers, err := m.answer(faces)
	for j := range answers {
		answers[j] = answers[j][:len(m.Labels)]
	}
	return answers, err
}

// Waits reports whether a face holds what Infer reads.
func Waits(f *codecs.Face) bool { return f.Inputs != nil || f.Patch != nil && f.Patch.Crop != nil }

// Infer gives faces that wait their probabilities and any affect, in place of what it reads of them.
func (m *Model) Infer(faces []*codecs.Face) (err error) {
	inputs := make([][]float32, len(faces))
	for j, f := range faces {
		inputs[j] = f.Inputs
		if f.Inputs == nil {
			if inputs[j], err = m.describeCrop(f.Patch.Crop); err != nil {
				return err
			}
		}
		f.Inputs = nil
		f.Patch = nil
	}
	answers, err := m.answer(inputs)
	labels := len(m.Labels)
	for j, answer := range answers {
		faces[j].Probabilities = answer[:labels:labels]
		if len(answer) > labels {
			faces[j].Affect = m.Imported.affect(answer[labels:])
		}
	}
	return err
}

// answer returns for each face the probability of each label, and after those any affect.
func (m *Model) answer(faces [][]float32) ([]codecs.Floats, error) {
	answers, err := m.outputs(faces)
	if err != nil {
		return nil, err
	}
	for _, answer := range answers {
		scores := answer[:len(m.Labels)]
		if m.Imported == nil || !m.Imported.Probabilities {
			nn.Softmax(scores)
		}
		if slices.ContainsFunc(answer, notANumber) {
			return nil, errors.New("the model's output is not a number")
		}
	}
	return answers, nil
}

func notANumber(v float32) bool { return !(v >= -math.MaxFloat32 && v <= math.MaxFloat32) }

// outputs returns what the network gives for each face.
func (m *Model) outputs(faces [][]float32) ([]codecs.Floats, error) {
	length, most := len(m.Labels), max(len(faces), 1)
	if m.Imported != nil {
		length += len(m.Imported.Affect)
		if m.Imported.Unbatched {
			most = 1
		}
	}
	if m.turn != nil {
		m.turn.Lock()
		defer m.turn.Unlock()
	}
	outputs := make([]codecs.Floats, 0, len(faces))
	for batch := range slices.Chunk(faces, most) {
		values, err := m.run(batch, length)
		if err != nil {
			return nil, err
		}
		for j := range batch {
			outputs = append(outputs, values.Sample(j))
		}
	}
	return outputs, nil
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
