package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"mien/models/autodiff"
)

// run is a job under way, whatever its network.
type run struct {
	Job
	state *checkpoint
}

// settings say how to run a program on batches of a size.
func (r *run) settings(batch int) autodiff.Settings {
	return autodiff.Settings{Batch: batch, Threads: r.Threads, Fast: true}
}

// random returns the generator of an epoch, counted from 1.
func (r *run) random(epoch int) *rand.Rand { return rand.New(rand.NewPCG(r.Seed, uint64(epoch))) }

// eachEpoch calls train for each epoch that is left, with that epoch's generator, and saves the
// checkpoint after it.
func (r *run) eachEpoch(train func(random *rand.Rand) error) error {
	for r.state.Epochs < r.Epochs {
		if err := train(r.random(r.state.Epochs + 1)); err != nil {
			return err
		}
		r.state.Epochs++
		if r.Checkpoint == "" {
			continue
		}
		if err := r.state.save(r.Checkpoint); err != nil {
			return err
		}
	}
	return nil
}

// teach takes the epochs that are left, of so many steps each. fill puts a batch of lessons into the program, and
// validate is given each epoch's description.
func (r *run) teach(
	ctx context.Context, program *autodiff.Program, steps int, fill func(*rand.Rand) error, validate func(after string) error,
) error {
	return r.eachEpoch(func(random *rand.Rand) error {
		report, err := r.pass(ctx, program, steps, 0, func(int) error { return fill(random) })
		if err != nil {
			return err
		}
		return validate(report)
	})
}

// eachLesson calls put for each place of a batch, on all threads. put is given a seed, which is the same on any
// number of threads, and room for an input of so many values.
func (r *run) eachLesson(random *rand.Rand, values int, put func(place int, seed uint64, input []float32) error) error {
	first := random.Uint64()
	var makers errgroup.Group
	for thread := range r.Threads {
		makers.Go(func() error {
			input := make([]float32, values)
			for place := thread; place < r.Batch; place += r.Threads {
				if err := put(place, first+uint64(place), input); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return makers.Wait()
}

// pass takes the steps of the current epoch, and describes it. fill puts a step's batch into the program.
// A loss below flood is raised and not lowered.
func (r *run) pass(ctx context.Context, program *autodiff.Program, steps int, flood float32, fill func(step int) error) (string, error) {
	start := time.Now()
	loss := 0.0
	for i := range steps {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		if err := fill(i); err != nil {
			return "", err
		}
		if err := program.Run(); err != nil {
			return "", err
		}
		loss += float64(program.Loss()) / float64(steps)
		if math.IsNaN(loss) {
			return "", errors.New("training diverged; lower the learning rate")
		}
		step, total := r.state.Epochs*steps+i+1, r.Epochs*steps
		flooding := float32(math.Copysign(1, float64(program.Loss()-flood))) // the slope of |loss − flood|
		r.step(program, r.state.Moments, step, total, flooding)
		r.OnStep(step, total)
	}
	speed := float64(steps*r.Batch) / time.Since(start).Seconds()
	return fmt.Sprintf("epoch %d/%d: loss %.4f, %.0f faces/s", r.state.Epochs+1, r.Epochs, loss, speed), nil
}
