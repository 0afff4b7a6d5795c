// Package describe is the stage that aligns each face and computes the tensors that the model reads.
package describe

import (
	"mien/codecs"
	"mien/models/expression"
)

// Stage is safe for concurrent use.
type Stage struct{ Describer expression.Describer }

// Process replaces each face's patch with the model's inputs.
func (s Stage) Process(frames []*codecs.Frame) {
	codecs.EachFace(frames, func(f *codecs.Face) error {
		if f.Patch == nil {
			return nil
		}
		aligned, err := s.Describer.Align(f.Patch, f.Landmarks)
		if err != nil {
			return err
		}
		f.Patch = nil
		f.Inputs, err = s.Describer.Describe(aligned)
		return err
	})
}
