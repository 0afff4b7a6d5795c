package train

import (
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"

	"mien/models/autodiff"
	"mien/models/face"
	"mien/models/units"
)

// UnitsMethod is how the network for action units descends. Its lessons bring their own augmentation.
var UnitsMethod = Method{Optimiser: adamW, Epochs: 36, Batch: 128, Rate: 0.008, Decay: 0.05, Momentum: 0.9}

// Units trains the network for action units. It returns the file of the last epoch, with each unit's
// zero set on the examples that are held back. Of the job's recipe, Method and Seed count.
func Units(ctx context.Context, job Job, examples []units.Example) ([]byte, error) {
	var taught, held []units.Example
	sum := crc32.NewIEEE()
	for _, example := range examples {
		sum.Write(example.Photo.Pix)
		if example.HeldBack {
			held = append(held, example)
		} else {
			taught = append(taught, example)
		}
	}
	if len(taught) == 0 || len(held) == 0 {
		return nil, fmt.Errorf("%d faces are too few to teach action units and to hold some back", len(examples))
	}
	job.Threads = max(job.Threads, 1)
	network := units.New()
	r := &run{Job: job, state: newCheckpoint(job.Recipe, sum.Sum32(), network.Graph)}
	network.Initialise(r.random(0))
	if job.Resume {
		if err := r.state.restore(job.Checkpoint); err != nil {
			return nil, err
		}
	}
	if err := r.teachUnits(ctx, network, units.NewCourse(taught), max(len(taught)/job.Batch, 1)); err != nil {
		return nil, err
	}
	exam, err := units.Examine(network.ONNX(), held)
	if err != nil {
		return nil, err
	}
	job.OnResult(fmt.Sprintf("on %d faces held back: %s", len(held), exam))
	network.Shift(exam.Shifts())
	return network.ONNX(), nil
}

// teachUnits runs the epochs that are left, each of so many steps.
func (r *run) teachUnits(ctx context.Context, network units.Network, course *units.Course, steps int) error {
	targets := make([]float32, r.Batch*len(face.UnitLogits))
	loss := &autodiff.Loss{Of: network.Outputs[0].Layer, Measure: units.Loss, Weight: 1, Targets: targets}
	program, err := autodiff.Training(network.Graph, r.settings(r.Batch), loss)
	if err != nil {
		return err
	}
	defer program.Close()
	input := make([]float32, units.InputValues)
	return r.eachEpoch(func(random *rand.Rand) error {
		report, err := r.pass(ctx, program, steps, 0, func(int) error {
			for place := range r.Batch {
				target, err := course.Lesson(random.Uint64(), input)
				if err != nil {
					return err
				}
				program.Put(place, input)
				copy(targets[place*len(target):], target)
			}
			return nil
		})
		if err == nil {
			r.OnResult(report)
		}
		return err
	})
}
