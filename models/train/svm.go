package train

import (
	"context"
	"fmt"
	"slices"

	"mien/codecs"
	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/imaging"
	"mien/models/svm"
)

// svmCosts are tried in turn, and the one that does best on the validation split is kept.
var svmCosts = []float32{0.3, 1, 3}

// fitSVM fits an SVM's margins to most of the training faces and their mirror images, and calibrates
// them on a twentieth.
func (t *trainer) fitSVM(ctx context.Context) error {
	classes, params, samples := len(t.Data.Labels), t.network.Params(), slices.Clone(t.Data.Train)
	random := t.random(1)
	random.Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
	examples, err := t.examples(ctx, samples)
	if err != nil {
		return err
	}
	var blocks []int
	for _, features := range t.network.Features {
		blocks = append(blocks, features.C)
	}
	held, standard := 2*max(len(samples)/20, 1), svm.Standardise(examples, blocks)
	for _, cost := range svmCosts {
		margins, err := svm.Fit(ctx, examples[held:], classes, cost, random)
		if err != nil {
			return err
		}
		logits, err := svm.Calibrate(margins, examples[:held], classes)
		if err != nil {
			return err
		}
		last := params[len(params)-6:]
		for i, layer := range []svm.Linear{standard.Before(margins), svm.Hinges(classes), logits} {
			copy(last[2*i].Data, layer.Weights)
			copy(last[2*i+1].Data, layer.Bias)
		}
		if err := t.validate(fmt.Sprintf("cost %g", cost)); err != nil {
			return err
		}
	}
	return nil
}

// examples returns the features of each sample, and after it those of its mirror image.
func (t *trainer) examples(ctx context.Context, samples []dataset.Sample) (examples []svm.Example, err error) {
	extractor, err := expression.OpenFeatures(t.network)
	if err != nil {
		return nil, err
	}
	defer extractor.Close()
	for i, sample := range samples {
		for _, face := range []codecs.Plane{sample.Face, imaging.Mirrored(sample.Face)} {
			features, err := extractor.Of(face)
			if err != nil {
				return nil, err
			}
			examples = append(examples, svm.Example{Features: features, Label: sample.Label()})
		}
		if t.OnStep(i+1, len(samples)); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return examples, nil
}
