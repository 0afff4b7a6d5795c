package train

import (
	"context"
	"fmt"
	"slices"

	"mien/codecs"
	"mien/models/dataset"
	"mien/models/svm"
)

// svmCosts are tried in turn, and the one that does best on the validation split is kept.
var svmCosts = []float32{0.01, 0.03, 0.1}

// fitSVM fits an SVM's margins to most of the training faces and their mirror images, and calibrates
// them on a twentieth.
func (t *trainer) fitSVM(ctx context.Context) error {
	classes, params, samples := len(t.Data.Labels), t.network.Params(), slices.Clone(t.Data.Train)
	random := t.random(1)
	random.Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
	held := 2 * max(len(samples)/20, 1)
	for i, cost := range svmCosts {
		examples, err := t.examples(samples)
		if err != nil {
			return err
		}
		margins, err := svm.Fit(ctx, examples[held:], classes, cost, random)
		if err != nil {
			return err
		}
		logits, err := svm.Calibrate(margins, examples[:held], classes)
		if err != nil {
			return err
		}
		for i, layer := range []svm.Linear{margins, svm.Hinges(classes), logits} {
			copy(params[2*i].Data, layer.Weights)
			copy(params[2*i+1].Data, layer.Bias)
		}
		accuracy, err := t.validate()
		if err != nil {
			return err
		}
		t.OnStep(i+1, len(svmCosts))
		t.OnResult(fmt.Sprintf("cost %g", cost), accuracy)
	}
	return nil
}

// examples describes each sample, and after it its mirror image.
func (t *trainer) examples(samples []dataset.Sample) (examples []svm.Example, err error) {
	for _, sample := range samples {
		mirror := sample.Face
		mirror.Pix = slices.Clone(mirror.Pix)
		for y := range mirror.Height {
			slices.Reverse(mirror.Row(y))
		}
		for _, face := range []codecs.Plane{sample.Face, mirror} {
			features, err := t.describer.Describe(face)
			if err != nil {
				return nil, err
			}
			examples = append(examples, svm.Example{Features: features, Label: sample.Label()})
		}
	}
	return examples, nil
}
