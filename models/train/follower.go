package train

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"

	"mien/codecs"
	"mien/models/autodiff"
	"mien/models/descriptor"
	"mien/models/face"
	"mien/models/follower"
	"mien/models/inference"
)

// Following is how the follower descends. Its lessons bring their own augmentation.
var Following = Method{Optimiser: adamW, Epochs: 100, Batch: 128, Rate: 0.004, Decay: 0.02, Momentum: 0.9}

// heldBack is the number of faces of which one is kept out of training, to report on.
const heldBack = 50

// following trains the follower.
type following struct {
	run
	network        follower.Network
	course, checks *follower.Course
	program        *autodiff.Program
	targets        []float32
}

// Follower trains the follower on some faces, and on pictures that show none. It returns the file of the
// last epoch. An epoch has a lesson for each face. Of the job's recipe, Method, Seed and From count.
func Follower(ctx context.Context, job Job, faces []follower.Face, backgrounds []codecs.Plane) ([]byte, error) {
	if len(faces) < 2 || len(backgrounds) == 0 {
		return nil, fmt.Errorf("the follower needs two faces and a background, but has %d and %d", len(faces), len(backgrounds))
	}
	var taught, held []follower.Face
	sum := crc32.NewIEEE()
	for i, f := range faces {
		sum.Write(f.Photo.Pix)
		if i%heldBack == 0 {
			held = append(held, f)
		} else {
			taught = append(taught, f)
		}
	}
	for _, background := range backgrounds {
		sum.Write(background.Pix)
	}
	job.Threads = max(job.Threads, 1)
	f := &following{
		run: run{Job: job}, network: follower.New(), targets: make([]float32, job.Batch*face.FollowerValues),
		course: follower.NewCourse(taught, backgrounds), checks: follower.NewCourse(held, backgrounds),
	}
	f.state = newCheckpoint(job.Recipe, sum.Sum32(), f.network.Graph)
	if err := f.start(); err != nil {
		return nil, err
	}
	err := f.descend(ctx, max(len(faces)/job.Batch, 1))
	return f.network.ONNX(), err
}

// start gives the network the weights of the checkpoint or of the model to start from, or else new ones.
func (f *following) start() error {
	if f.Resume {
		return f.state.restore(f.Checkpoint)
	}
	if f.From != "" {
		file, err := os.ReadFile(f.From)
		if err != nil {
			return err
		}
		missing, err := f.network.Restore(file)
		if err != nil || len(missing) > 0 {
			return errors.Join(fmt.Errorf("%s is not a follower", f.From), err)
		}
		return nil
	}
	random := f.random(0)
	f.network.Initialise(random)
	meshes := make([][]float32, 0, min(20*f.course.Len(), 4000)+2*follower.Modes)
	for len(meshes) < cap(meshes) {
		lesson, err := f.course.Lesson(random.Uint64())
		if err != nil {
			return err
		}
		if lesson.Target[face.FitLogit] > 0 {
			meshes = append(meshes, lesson.Target)
		}
	}
	f.network.SetBasis(meshes, random)
	return nil
}

func (f *following) descend(ctx context.Context, steps int) (err error) {
	loss := &autodiff.Loss{Of: f.network.Outputs[0].Layer, Measure: follower.Loss, Weight: 1, Targets: f.targets}
	f.program, err = autodiff.Training(f.network.Graph, f.settings(f.Batch), loss)
	if err != nil {
		return err
	}
	defer f.program.Close()
	return f.teach(ctx, f.program, steps, f.fill, f.validate)
}

// fill puts a batch of lessons into the program.
func (f *following) fill(random *rand.Rand) error {
	return f.eachLesson(random, face.FollowerSize*face.FollowerSize, func(place int, seed uint64, input []float32) error {
		lesson, err := f.course.Lesson(seed)
		if err != nil {
			return err
		}
		if err := descriptor.Image(lesson.Crop, input); err != nil {
			return err
		}
		f.program.Put(place, input)
		copy(f.targets[place*face.FollowerValues:], lesson.Target)
		return nil
	})
}

// validate tells how the network, as it would be served, does on lessons of the faces held back.
func (f *following) validate(after string) error {
	served, err := face.NewFollower(f.network.ONNX(), inference.CPU)
	if err != nil {
		return err
	}
	defer served.Close()
	marks, err := f.checks.Examine(served)
	if err == nil {
		f.OnResult(fmt.Sprintf("%s, %s", after, marks))
	}
	return err
}
