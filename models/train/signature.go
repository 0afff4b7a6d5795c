package train

import (
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"

	"mien/models/autodiff"
	"mien/models/descriptor"
	"mien/models/face"
	"mien/models/inference"
	"mien/models/signature"
)

// Signing is how the signature network descends. Its lessons bring their own augmentation.
var Signing = Method{Optimiser: adamW, Epochs: 30, Batch: 128, Rate: 0.004, Decay: 0.1, Momentum: 0.9}

// subjectsHeldBack is the number of subjects of which one is kept out of training, to report on.
const subjectsHeldBack = 12

// signing trains the signature network.
type signing struct {
	run
	network signature.Network
	course  *signature.Course
	held    []signature.Subject
	program *autodiff.Program
	targets []float32
}

// Signature trains the signature network on some subjects, and returns the file of the last epoch. An epoch
// has a lesson for each view of each portrait. Of the job's recipe, Method and Seed count.
func Signature(ctx context.Context, job Job, subjects []signature.Subject) ([]byte, error) {
	if len(subjects) < 2 {
		return nil, fmt.Errorf("the signature needs photos of two subjects, but has %d", len(subjects))
	}
	job.Threads = max(job.Threads, 1)
	s := &signing{run: run{Job: job}}
	var taught []signature.Subject
	sum := crc32.NewIEEE()
	views := 0
	for i, subject := range subjects {
		if (i+1)%subjectsHeldBack == 0 {
			s.held = append(s.held, subject)
			continue
		}
		taught = append(taught, subject)
		for _, portrait := range subject {
			sum.Write(portrait[0].Photo.Pix)
			views += len(portrait)
		}
	}
	s.course = signature.NewCourse(taught)
	s.network = signature.New(len(taught))
	s.targets = make([]float32, job.Batch*s.network.Answer.C)
	s.state = newCheckpoint(job.Recipe, sum.Sum32(), s.network.Graph)
	s.network.Initialise(s.random(0))
	if s.Resume {
		if err := s.state.restore(s.Checkpoint); err != nil {
			return nil, err
		}
	}
	err := s.descend(ctx, max(views/job.Batch, 1))
	return s.network.Served.ONNX(), err
}

func (s *signing) descend(ctx context.Context, steps int) (err error) {
	loss := &autodiff.Loss{Of: s.network.Answer, Measure: signature.Loss, Weight: 1, Targets: s.targets}
	s.program, err = autodiff.Training(s.network.Graph, s.settings(s.Batch), loss)
	if err != nil {
		return err
	}
	defer s.program.Close()
	return s.teach(ctx, s.program, steps, s.fill, s.validate)
}

// fill makes the program ready for a step.
func (s *signing) fill(random *rand.Rand) error {
	s.network.Constrain()
	clear(s.targets)
	input := make([]float32, face.SignatureSize*face.SignatureSize)
	for place := range s.Batch {
		crop, subject, err := s.course.Lesson(random.Uint64())
		if err != nil {
			return err
		}
		if err := descriptor.Image(crop, input); err != nil {
			return err
		}
		s.program.Put(place, input)
		s.targets[place*s.network.Answer.C+face.SignatureValues+subject] = 1
	}
	return nil
}

// validate tells how the network, as it would be served, does on the subjects held back.
func (s *signing) validate(after string) error {
	served, err := face.NewSigner(s.network.Served.ONNX(), inference.CPU)
	if err != nil {
		return err
	}
	defer served.Close()
	marks, err := signature.Examine(served, s.held)
	if err == nil {
		s.OnResult(fmt.Sprintf("%s, %s", after, marks))
	}
	return err
}
