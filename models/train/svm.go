package train

import (
	"context"
	"fmt"

	"mien/models/dataset"
	"mien/models/svm"
)

// svmCosts are tried in turn, and the one that does best on the validation split is kept.
var svmCosts = []float32{0.01, 0.03, 0.1}

// fitSVM fits an SVM's margins to nine tenths of the training faces, and calibrates them on the rest.
func (t *trainer) fitSVM(ctx context.Context) error {
	classes, params := len(t.Data.Labels), t.network.Params()
	for i, cost := range svmCosts {
		examples, err := t.examples(t.Data.Train)
		if err != nil {
			return err
		}
		random, held := t.random(1), len(examples)/10
		random.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
		margins, err := svm.Fit(ctx, examples[held:], classes, cost, random)
		if err != nil {
			return err
		}
		logits, err := svm.Calibrate(margins, examples[:held], classes)
		if err != nil {
			return err
		}
		for i, values := range [][]float32{margins.Weights, margins.Bias, logits.Weights, logits.Bias} {
			copy(params[i].Data, values)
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

func (t *trainer) examples(samples []dataset.Sample) ([]svm.Example, error) {
	examples := make([]svm.Example, len(samples))
	for i, sample := range samples {
		features, err := t.describer.Describe(sample.Face)
		if err != nil {
			return nil, err
		}
		examples[i] = svm.Example{Features: features, Label: sample.Label()}
	}
	return examples, nil
}
