package spec

import (
	"errors"
	"reflect"

	"mien/internal/setting"
	"mien/stages"
	"mien/stages/detect"
	"mien/stages/infer"
	"mien/topology/components"
)

// Stages holds the settings of every stage.
type Stages struct {
	Detect detect.Settings `yaml:"detect"`
	later  []Stage
}

// Stage is one of those after detect, with its settings.
type Stage struct {
	stages.Declaration
	// Settings is the pointer that the declaration's Open takes.
	Settings any
}

// Later returns the stages between detect and the sinks, in order.
func (s *Stages) Later() []Stage {
	if s.later == nil {
		for _, declaration := range components.Stages {
			s.later = append(s.later, Stage{declaration, declaration.NewSettings()})
		}
	}
	return s.later
}

// Keys implements setting.Group, with a key for each stage.
func (s *Stages) Keys() []setting.Key {
	keys := setting.Fields(s)
	for _, stage := range s.Later() {
		keys = append(keys, setting.Key{Name: stage.Name, Value: reflect.ValueOf(stage.Settings).Elem()})
	}
	return keys
}

// SettingsOf returns the settings of the stage that declares them with this type.
func SettingsOf[S any](s *Stages) *S {
	for _, stage := range s.Later() {
		if settings, ok := stage.Settings.(*S); ok {
			return settings
		}
	}
	panic("no stage has the settings " + reflect.TypeFor[S]().String())
}

// SetAll gives a key, such as workers or device, to every stage that has it.
func (s *Stages) SetAll(name, text string) error {
	for _, stage := range s.Keys() {
		if key, found := setting.Find(setting.Keys(stage.Nested()), name); found {
			if err := key.Set(text); err != nil {
				return err
			}
		}
	}
	return nil
}

// Plan reads the model, and lets each stage add to the plan. It fails with a setting.Error, whose key
// is a path from the top of the topology.
func (s *Stages) Plan() (stages.Plan, error) {
	plan, err := stages.NewPlan(SettingsOf[infer.Settings](s).ModelName())
	if err != nil {
		return plan, setting.Error{Key: "stages.infer.model", Rule: err}
	}
	for _, stage := range s.Later() {
		if planner, ok := stage.Settings.(stages.Planner); ok {
			if err := planner.Plan(&plan); err != nil {
				return plan, within("stages."+stage.Name, err)
			}
		}
	}
	return plan, nil
}

// within makes an error that of the key at a path, or of a key below it if the error names one.
func within(path string, err error) setting.Error {
	if inner, ok := errors.AsType[setting.Error](err); ok {
		return setting.Error{Key: join(path, inner.Key), Rule: inner.Rule}
	}
	return setting.Error{Key: path, Rule: err}
}
