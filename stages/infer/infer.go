// Package infer is the stage that runs the expression model on faces from many frames and streams at once.
package infer

import (
	"slices"

	"mien/codecs"
	"mien/models/expression"
)

// Stage is safe for concurrent use.
type Stage struct {
	Model *expression.Model
	// Batch is the most faces in one run of the model.
	Batch int
}

// Process replaces each face's inputs with the probability of each label.
func (s Stage) Process(frames []*codecs.Frame) {
	type job struct {
		frame *codecs.Frame
		face  *codecs.Face
	}
	var jobs []job
	for _, frame := range frames {
		for i := range frame.Faces {
			if face := &frame.Faces[i]; face.Inputs != nil {
				jobs = append(jobs, job{frame, face})
			}
		}
	}
	for batch := range slices.Chunk(jobs, s.Batch) {
		inputs := make([][]float32, len(batch))
		for i, j := range batch {
			inputs[i], j.face.Inputs = j.face.Inputs, nil
		}
		probabilities, err := s.Model.Classify(inputs)
		for i, j := range batch {
			if err != nil {
				j.frame.Fail(err)
			} else {
				j.face.Probabilities = probabilities[i]
			}
		}
	}
}
