// Package train fits an expression network to labelled faces.
package train

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"time"

	"mien/models/autodiff"
	"mien/models/dataset"
	"mien/models/eval"
	"mien/models/expression"
	"mien/models/inference"
	"mien/models/nn"
)

// Recipe decides what a run yields: on one kind of CPU and one number of threads, the same recipe
// and data give the same model, resumed or not.
type Recipe struct {
	Model         string
	Epochs, Batch int
	// Rate is AdamW's peak learning rate, and Decay its weight decay.
	Rate, Decay float64
	Seed        uint64
	// From, if set, names the model whose weights the run starts from.
	From string
}

// Check refuses a recipe that cannot train.
func (r Recipe) Check() error {
	if r.Epochs < 1 || r.Batch < 2 || !(r.Rate > 0) || !(r.Decay >= 0) {
		return errors.New("training needs 1 epoch or more, a batch of 2 or more, a rate above 0 and a decay of 0 or more")
	}
	return nil
}

// Job is a training run.
type Job struct {
	Recipe
	Data *dataset.Set
	// Threads must each have a core to themselves.
	Threads int
	// Checkpoint is the file that is written after each epoch. Resume starts from it.
	Checkpoint string
	Resume     bool
	// OnStep is told how far the run is. OnResult is told the accuracy on the validation split after
	// each epoch, or each cost that an SVM tries.
	OnStep   func(done, total int)
	OnResult func(after string, accuracy float64)
}

type trainer struct {
	Job
	network   *nn.Graph
	card      expression.Card
	describer expression.Describer
	program   *autodiff.Program
	state     *checkpoint
}

// Run trains, and returns the model file of the epoch that did best on the validation split.
func Run(ctx context.Context, job Job) (file []byte, err error) {
	job.Batch = min(job.Batch, len(job.Data.Train))
	if job.Batch < 2 || len(job.Data.Validation) == 0 {
		return nil, fmt.Errorf("training needs two faces and one more to validate on, but there are %d and %d", len(job.Data.Train), len(job.Data.Validation))
	}
	if job.Model == expression.Occlusion {
		if job.Data, err = covered(job.Data, job.Seed); err != nil {
			return nil, err
		}
	}
	t := &trainer{Job: job}
	if t.network, t.card, err = expression.New(job.Model, job.Data.Size, job.Data.Labels); err != nil {
		return nil, err
	}
	if t.describer, err = expression.NewDescriber(t.card); err != nil {
		return nil, err
	}
	if err := t.initialise(); err != nil {
		return nil, err
	}
	t.state = newCheckpoint(job.Recipe, checksum(job.Data.Train), t.network)
	fit := t.descend
	if expression.IsSVM(job.Model) {
		fit = t.fitSVM
	}
	if err := fit(ctx); err != nil {
		return nil, err
	}
	return t.state.Best, nil
}

// initialise draws the weights, or takes those of the model to fine-tune. The last layer is always
// drawn, since the labels may be others.
func (t *trainer) initialise() error {
	t.network.Initialise(t.random(0))
	if t.From == "" {
		return nil
	}
	file, card, err := expression.Read(t.From)
	if err != nil {
		return err
	}
	body := nn.Graph{Layers: t.network.Layers[:len(t.network.Layers)-1]}
	missing, err := body.Restore(file)
	if err == nil && (card.Name != t.Model || len(missing) > 0 || expression.IsSVM(t.Model)) {
		return fmt.Errorf("%s cannot be fine-tuned as %s: --from takes a neural network of the kind that --model names", t.From, t.Model)
	}
	return err
}

// descend follows the gradients, epoch by epoch.
func (t *trainer) descend(ctx context.Context) (err error) {
	if t.Resume {
		if err := t.state.restore(t.Checkpoint); err != nil {
			return err
		}
	}
	if t.program, err = autodiff.Training(t.network, t.Batch, max(t.Threads, 1)); err != nil {
		return err
	}
	defer t.program.Close()
	for t.state.Epochs < t.Epochs {
		report, err := t.epoch(ctx)
		if err != nil {
			return err
		}
		accuracy, err := t.validate()
		if err != nil {
			return err
		}
		t.state.Epochs++
		if err := t.state.save(t.Checkpoint); err != nil {
			return err
		}
		t.OnResult(report, accuracy)
	}
	return nil
}

// random returns the generator of an epoch, counted from 1.
func (t *trainer) random(epoch int) *rand.Rand { return rand.New(rand.NewPCG(t.Seed, uint64(epoch))) }

// epoch makes one pass over the training faces, and describes it.
func (t *trainer) epoch(ctx context.Context) (report string, err error) {
	number, loss := t.state.Epochs+1, 0.0
	random, start := t.random(number), time.Now()
	order := random.Perm(len(t.Data.Train))
	steps := len(order) / t.Batch
	for i := range steps {
		if err := ctx.Err(); err != nil {
			return report, err
		}
		if err := t.fill(order[i*t.Batch:][:t.Batch], random); err != nil {
			return report, err
		}
		t.program.Drop(random)
		if err := t.program.Run(); err != nil {
			return report, err
		}
		if loss += float64(t.program.Loss()) / float64(steps); math.IsNaN(loss) {
			return report, errors.New("training diverged; lower the learning rate")
		}
		step, total := t.state.Epochs*steps+i+1, t.Epochs*steps
		rate := t.Rate * oneCycle(float64(step-1)/float64(total))
		for j, p := range t.program.Learned {
			t.state.Moments[p.Name].update(p, t.program.Gradient(j), step, rate, t.Decay)
		}
		t.OnStep(step, total)
	}
	return fmt.Sprintf("epoch %d/%d: loss %.4f, %.0f faces/s", number, t.Epochs, loss, float64(steps*t.Batch)/time.Since(start).Seconds()), nil
}

// fill puts the training samples with these indices into the program, augmented.
func (t *trainer) fill(indices []int, random *rand.Rand) error {
	for place, index := range indices {
		sample := t.Data.Train[index]
		face, err := augment(sample.Face, t.Model != expression.Occlusion, random)
		if err != nil {
			return err
		}
		values, err := t.describer.Describe(face)
		if err != nil {
			return err
		}
		t.program.Put(place, values)
		copy(t.program.Targets[place*len(sample.Votes):], sample.Votes)
	}
	return nil
}

// validate scores the network as it would be served, and keeps it if it is the best so far.
func (t *trainer) validate() (float64, error) {
	file, err := expression.Export(t.network, t.card)
	if err != nil {
		return 0, err
	}
	model, err := expression.Open(file, inference.CPU)
	if err != nil {
		return 0, err
	}
	defer model.Close()
	confusion, err := eval.Score(model, t.Data, t.Data.Validation)
	if err != nil {
		return 0, err
	}
	accuracy, n := confusion.Accuracy()
	if accuracy >= t.state.BestAccuracy {
		card := t.card
		card.Accuracy = expression.Accuracy{On: t.Data.Name + " validation", N: n, Share: accuracy}
		t.state.BestAccuracy = accuracy
		t.state.Best, err = expression.Export(t.network, card)
	}
	return accuracy, err
}

func checksum(samples []dataset.Sample) uint32 {
	sum := crc32.NewIEEE()
	for _, s := range samples {
		sum.Write(s.Face.Pix)
		fmt.Fprint(sum, s.Votes)
	}
	return sum.Sum32()
}
