// Package describe is the stage that judges each face's quality, and computes the tensors
// that the model reads.
package describe

import (
	"fmt"
	"slices"

	"mien/codecs"
	"mien/internal/setting"
	"mien/models/descriptor"
	"mien/models/expression"
	"mien/models/quality"
	"mien/stages"
)

// Declaration declares the stage.
var Declaration = stages.Pooled("describe", open)

// Settings are the stage's keys.
type Settings struct {
	stages.Pool
	Descriptors []string `yaml:"descriptors" rows:"true" doc:"Those to write to the descriptors table, as in [lbp, hog]."`
}

// Plan adds the descriptors table to the run, if any descriptor is asked for.
func (s *Settings) Plan(plan *stages.Plan) error {
	kept, err := s.kept(plan.Model.Size)
	if err != nil {
		return setting.Error{Key: "descriptors", Rule: err}
	}
	for _, d := range kept {
		plan.Run.Descriptors = descriptor.Kinds()
		plan.Run.Models[descriptor.Kind(d.Name)] = fmt.Sprintf("%s, %d×%d×%d", d.Name, d.Shape.C, d.Shape.H, d.Shape.W)
	}
	return nil
}

// kept returns the descriptors to write, for faces of size×size pixels.
func (s *Settings) kept(size int) (kept []descriptor.Descriptor, err error) {
	var kinds []string
	for _, name := range s.Descriptors {
		next, err := descriptor.New(name, size)
		if err != nil {
			return nil, err
		}
		kind := descriptor.Kind(name)
		if slices.Contains(kinds, kind) {
			return nil, fmt.Errorf("%s has one column, and is named twice", kind)
		}
		kinds = append(kinds, kind)
		kept = append(kept, next)
	}
	return kept, nil
}

type stage struct {
	describer expression.Describer
	// kept are the descriptors that go on to the sinks.
	kept []descriptor.Descriptor
	// size is the side of the aligned faces that they take.
	size int
}

func open(settings *Settings, plan stages.Plan) (_ stages.Stage, err error) {
	s := stage{size: plan.Model.Size}
	if s.describer, err = expression.NewDescriber(plan.Model.Card); err != nil {
		return nil, fmt.Errorf("model %s: %w", plan.Model.Name, err)
	}
	s.kept, err = settings.kept(s.size)
	return stages.Func(func(frames []*codecs.Frame) { codecs.EachFace(frames, s.describe) }), err
}

// describe replaces a face's patch with its quality and the model's inputs. A patch with an imported
// model's crop stays, since its bytes are a quarter of those inputs.
func (s stage) describe(f *codecs.Face) (err error) {
	if f.Patch == nil {
		return nil
	}
	aligned := f.Patch.Grey
	if aligned.Width != s.size || aligned.Height != s.size {
		return fmt.Errorf("a face arrived with %d×%d pixels, and the model reads %[3]d×%[3]d", aligned.Width, aligned.Height, s.size)
	}
	if err := quality.Assess(f); err != nil {
		return err
	}
	f.Eyes = 0
	f.Mouth = 0
	if err := s.keep(f, aligned); err != nil {
		return err
	}
	if f.Patch.Crop != nil {
		return nil
	}
	f.Patch = nil
	f.Inputs, err = s.describer.Describe(aligned)
	return err
}

// keep gives a face the descriptors that the user asked for.
func (s stage) keep(f *codecs.Face, aligned codecs.Plane) error {
	for _, d := range s.kept {
		values := make(codecs.Floats, d.Shape.Len())
		if err := d.Compute(aligned, values); err != nil {
			return err
		}
		if f.Descriptors == nil {
			f.Descriptors = map[string]codecs.Floats{}
		}
		f.Descriptors[descriptor.Kind(d.Name)] = values
	}
	return nil
}
