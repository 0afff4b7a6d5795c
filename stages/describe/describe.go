// Package describe is the stage that aligns each face and computes the tensors that the model reads.
package describe

import (
	"mien/codecs"
	"mien/models/descriptor"
	"mien/models/expression"
)

// Stage is safe for concurrent use.
type Stage struct {
	Describer expression.Describer
	// Kept are the descriptors that go on to the sinks.
	Kept []descriptor.Descriptor
}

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
		for _, d := range s.Kept {
			values := make(codecs.Floats, d.Shape.Len())
			if err := d.Compute(aligned, values); err != nil {
				return err
			}
			if f.Descriptors == nil {
				f.Descriptors = map[string]codecs.Floats{}
			}
			f.Descriptors[descriptor.Kind(d.Name)] = values
		}
		f.Inputs, err = s.Describer.Describe(aligned)
		return err
	})
}
