package train

import (
	"slices"

	"mien/codecs"
	"mien/models/dataset"
	"mien/models/expression"
)

// Baseline is how the model that a run starts from does on the validation faces whose labels it has.
type Baseline struct {
	// Accuracy has an N of 0 if there are no such faces.
	Accuracy expression.Accuracy
	set      *dataset.Set
	faces    []dataset.Sample
}

// NewBaseline scores the model with this name on a set.
func NewBaseline(name string, set *dataset.Set) (Baseline, error) {
	file, card, err := expression.Read(name)
	if err != nil {
		return Baseline{}, err
	}
	b := Baseline{set: set, faces: slices.DeleteFunc(slices.Clone(set.Validation), func(s dataset.Sample) bool {
		return codecs.LabelIndex(card.Labels, set.Labels[s.Label()]) < 0
	})}
	b.Accuracy, err = b.Score(file)
	return b, err
}

// Score returns the accuracy of a model's file on the same faces.
func (b Baseline) Score(file []byte) (expression.Accuracy, error) {
	if len(b.faces) == 0 {
		return expression.Accuracy{}, nil
	}
	result, err := score(file, b.set, b.faces)
	share, n := result.Confusion().Accuracy()
	return expression.Accuracy{On: b.set.Name + " validation", N: n, Share: share}, err
}
