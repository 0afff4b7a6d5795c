package train

import (
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"

	"mien/codecs"
	"mien/models/autodiff"
	"mien/models/face"
	"mien/models/inference"
	"mien/models/nn"
	"mien/models/spotter"
)

// Spotting is how the spotter descends. Its lessons bring their own augmentation.
var Spotting = Method{Optimiser: adamW, Epochs: 22, Batch: 32, Rate: 0.006, Decay: 0.02, Momentum: 0.9}

// spotting trains the spotter.
type spotting struct {
	run
	network        *nn.Graph
	course, checks *spotter.Course
	program        *autodiff.Program
	targets        []float32
}

// Spotter trains the spotter on some sets of heads, and on pictures that show no face. It returns the file of the
// last epoch. An epoch has a lesson for each head. Of the job's recipe, Method and Seed count.
func Spotter(ctx context.Context, job Job, sets [][]spotter.Head, backgrounds []codecs.Plane) ([]byte, error) {
	taught, held := make([][]spotter.Head, len(sets)), make([][]spotter.Head, len(sets))
	sum := crc32.NewIEEE()
	heads := 0
	for i, set := range sets {
		for _, head := range set {
			sum.Write(head.Photo.Pix)
			if heads%heldBack == 0 {
				held[i] = append(held[i], head)
			} else {
				taught[i] = append(taught[i], head)
			}
			heads++
		}
	}
	if heads < 2 || len(backgrounds) == 0 {
		return nil, fmt.Errorf("the spotter needs two faces and a background, but has %d and %d", heads, len(backgrounds))
	}
	for _, background := range backgrounds {
		sum.Write(background.Pix)
	}
	job.Threads = max(job.Threads, 1)
	s := &spotting{
		run: run{Job: job}, network: spotter.New(spotter.Size),
		course: spotter.NewCourse(taught, backgrounds), checks: spotter.NewCourse(held, backgrounds),
	}
	s.state = newCheckpoint(job.Recipe, sum.Sum32(), s.network)
	s.network.Initialise(s.random(0))
	if s.Resume {
		if err := s.state.restore(s.Checkpoint); err != nil {
			return nil, err
		}
	}
	if err := s.descend(ctx, max(heads/job.Batch, 1)); err != nil {
		return nil, err
	}
	return s.served()
}

func (s *spotting) descend(ctx context.Context, steps int) (err error) {
	answer := s.network.Outputs[0].Layer
	s.targets = make([]float32, s.Batch*answer.Len())
	loss := &autodiff.Loss{Of: answer, Measure: spotter.Loss, Weight: 1, Targets: s.targets}
	s.program, err = autodiff.Training(s.network, s.settings(s.Batch), loss)
	if err != nil {
		return err
	}
	defer s.program.Close()
	return s.teach(ctx, s.program, steps, s.fill, s.validate)
}

// fill puts a batch of lessons into the program.
func (s *spotting) fill(random *rand.Rand) error {
	return s.eachLesson(random, spotter.Size*spotter.Size, func(place int, seed uint64, input []float32) error {
		lesson, err := s.course.Lesson(seed)
		if err != nil {
			return err
		}
		face.SpotterLevels(lesson.Scene, input)
		s.program.Put(place, input)
		lesson.Target(s.targets[place*len(s.targets)/s.Batch:])
		return nil
	})
}

// served returns the network's file, which takes pictures of any size.
func (s *spotting) served() ([]byte, error) {
	anySize := spotter.New(0)
	_, err := anySize.Restore(s.network.ONNX())
	return anySize.ONNX(), err
}

// validate tells how the network, as it would be served, does on lessons of the heads held back.
func (s *spotting) validate(after string) error {
	file, err := s.served()
	if err != nil {
		return err
	}
	served, err := face.NewSpotter(file, inference.CPU)
	if err != nil {
		return err
	}
	defer served.Close()
	marks, err := s.checks.Examine(served)
	if err == nil {
		s.OnResult(fmt.Sprintf("%s, %s", after, marks))
	}
	return err
}
