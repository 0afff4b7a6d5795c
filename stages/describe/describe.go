// Package describe is the stage that aligns each face, judges its quality, and computes the tensors
// that the model reads.
package describe

import (
	"mien/codecs"
	"mien/models/descriptor"
	"mien/models/expression"
	"mien/models/quality"
)

// Stage is safe for concurrent use.
type Stage struct {
	// Size is the side of the aligned faces that Describer and Kept take.
	Size      int
	Describer expression.Describer
	// Kept are the descriptors that go on to the sinks.
	Kept  []descriptor.Descriptor
	Judge *quality.Judge
}

// Process replaces each face's patch with the model's inputs.
func (s Stage) Process(frames []*codecs.Frame) { codecs.EachFace(frames, s.describe) }

func (s Stage) describe(f *codecs.Face) error {
	patch := f.Patch
	if patch == nil {
		return nil
	}
	f.Patch = nil
	aligned, err := expression.Align(patch, f.Landmarks, s.Judge.Size())
	if err == nil {
		err = s.Judge.Assess(f, aligned)
	}
	if err == nil && s.Size != aligned.Width {
		aligned, err = expression.Align(patch, f.Landmarks, s.Size)
	}
	if err != nil {
		return err
	}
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
}
