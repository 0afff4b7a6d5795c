// Package infer is the stage that runs the expression model on faces from many frames and streams at once.
package infer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"mien/codecs"
	"mien/models/expression"
	"mien/models/inference"
	"mien/stages"
)

// Declaration declares the stage.
var Declaration = stages.Pooled("infer", open)

// Settings are the stage's keys. The model changes rows too, by its content and not by its name.
type Settings struct {
	stages.Pool
	Model   string           `yaml:"model" doc:"A built-in model's name, or a file from mien train or mien import. By default compact; files that are added to a folder get the built-in model of its last run."`
	Device  inference.Device `yaml:"device" default:"cpu" oneof:"cpu cuda webgpu" doc:"Where the expression model runs."`
	Batch   int              `yaml:"batch" min:"1" max:"1024" doc:"The most faces that a worker takes at once. By default 8, and on a GPU 64."`
	MaxWait time.Duration    `yaml:"max_wait" min:"0s" max:"1s" doc:"How long to wait for a batch to fill. A CPU gains nothing by waiting."`
}

// ModelName returns the name or the path of the model to run.
func (s *Settings) ModelName() string { return cmp.Or(s.Model, expression.Default) }

// Sizing says how large the batches are.
func (s *Settings) Sizing() stages.Sizing {
	usual := 64
	if s.Device == inference.CPU {
		usual = 8
	}
	return stages.Sizing{Workers: s.Pool.Sizing().Workers, Faces: cmp.Or(s.Batch, usual), Wait: s.MaxWait}
}

type stage struct {
	model *expression.Model
	// batch is the most faces in one run of the model.
	batch int
}

func open(settings *Settings, plan stages.Plan) (stages.Stage, error) {
	model, err := expression.Open(plan.Model.File, settings.Device)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", settings.ModelName(), err)
	}
	return stage{model, settings.Sizing().Faces}, nil
}

// job is a face that waits for the model.
type job struct {
	frame *codecs.Frame
	face  *codecs.Face
}

// Process replaces each face's inputs with the probability of each label.
func (s stage) Process(frames []*codecs.Frame) []*codecs.Frame {
	var jobs []job
	for _, frame := range frames {
		for i := range frame.Faces {
			if face := &frame.Faces[i]; expression.Waits(face) {
				jobs = append(jobs, job{frame, face})
			}
		}
	}
	for batch := range slices.Chunk(jobs, s.batch) {
		s.classify(batch)
	}
	return frames
}

func (s stage) classify(batch []job) {
	faces := make([]*codecs.Face, len(batch))
	for i, j := range batch {
		faces[i] = j.face
	}
	if err := s.model.Infer(faces); err != nil {
		for _, j := range batch {
			j.frame.Fail(err)
		}
	}
}

func (s stage) Close() { s.model.Close() }
