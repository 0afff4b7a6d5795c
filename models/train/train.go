// Package train fits an expression network, or the follower, to labelled faces.
package train

import (
	"context"
	"fmt"
	"hash/crc32"
	"image"
	"slices"

	"mien/models/dataset"
	"mien/models/expression"
)

// Job is a training run.
type Job struct {
	Recipe
	Data *dataset.Set
	// Pairs teach a network's generator. OnSheet, if set, is shown what it makes of the people held back.
	Pairs   []dataset.Pair
	OnSheet func(image.Image) error
	// Threads must each have a core to themselves.
	Threads int
	// Checkpoint, if set, is the file that is written after each epoch. Resume starts from it.
	Checkpoint string
	Resume     bool
	// OnStep is told how far the run is, and OnResult what each epoch, or each cost of an SVM, has reached.
	OnStep   func(done, total int)
	OnResult func(line string)
}

type trainer struct {
	run
	network   *expression.Network
	describer expression.Describer
}

// Run trains, and returns the model file of the epoch that did best on the validation split.
func Run(ctx context.Context, job Job) (file []byte, err error) {
	if job.Disputed {
		set := *job.Data
		set.Train, job.Data = slices.Concat(set.Train, set.Disputed), &set
	}
	job.Batch, job.Threads = min(job.Batch, len(job.Data.Train)), max(job.Threads, 1)
	if job.Steady > 0 {
		job.Batch -= job.Batch % 2
	}
	if job.Batch < 2 || len(job.Data.Validation) == 0 {
		return nil, fmt.Errorf("training needs two faces and one more to validate on, but there are %d and %d", len(job.Data.Train), len(job.Data.Validation))
	}
	t := &trainer{run: run{Job: job}}
	if t.network, err = expression.New(expression.Design{Name: job.Model, Labels: job.Data.Labels, Size: job.Data.Size, Options: job.Options}); err != nil {
		return nil, err
	}
	if t.describer, err = expression.NewDescriber(t.network.Card); err != nil {
		return nil, err
	}
	t.state = newCheckpoint(job.Recipe, checksum(job.Data.Train), t.network.Graph)
	fit := t.descend
	if expression.IsSVM(job.Model) {
		fit = t.fitSVM
	}
	if t.Resume {
		err = t.state.restore(t.Checkpoint)
	} else {
		err = t.initialise(ctx)
	}
	if err == nil {
		err = fit(ctx)
	}
	return t.state.Best, err
}

// initialise draws the weights, and then takes those of a model to start from, of a backbone, or of a
// generator that it trains.
func (t *trainer) initialise(ctx context.Context) error {
	t.network.Initialise(t.random(0))
	switch {
	case t.From != "":
		return t.inherit()
	case t.network.Generator != nil:
		return t.teachGenerator(ctx)
	case expression.IsSVM(t.Model):
		t.network.Card.Borrows = t.network.Backbone
	}
	return t.network.LoadBackbone()
}

// enoughToChoose is the number of validation faces from which their score is more than luck.
const enoughToChoose = 100

// validate scores the network as it would be served, and tells of that. It keeps the network if it is
// the best so far, with its confidence fitted to the validation split. With too few faces for either, a
// run that trains only the last layer keeps each epoch as it is.
func (t *trainer) validate(after string) error {
	card := t.network.Card
	file, err := expression.Export(t.network.Graph, card)
	if err != nil {
		return err
	}
	result, err := score(file, t.Data, t.Data.Validation)
	if err != nil {
		return err
	}
	accuracy, n := result.Confusion().Accuracy()
	t.OnResult(fmt.Sprintf("%s, validation accuracy %.2f%%", after, 100*accuracy))
	factor := float32(1)
	if !t.LastLayer || n >= enoughToChoose {
		if accuracy < t.state.BestAccuracy {
			return nil
		}
		factor = result.Sharpening()
	}
	for _, p := range t.network.Outputs[0].Layer.Params {
		defer copy(p.Data, slices.Clone(p.Data))
		for i := range p.Data {
			p.Data[i] *= factor
		}
	}
	card.Accuracy, t.state.BestAccuracy = expression.Accuracy{On: t.Data.Name + " validation", N: n, Share: accuracy}, accuracy
	t.state.Best, err = expression.Export(t.network.Graph, card)
	return err
}

func checksum(samples []dataset.Sample) uint32 {
	sum := crc32.NewIEEE()
	for _, s := range samples {
		sum.Write(s.Face.Pix)
		fmt.Fprint(sum, s.Votes)
	}
	return sum.Sum32()
}
