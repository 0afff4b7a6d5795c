package expression

import (
	"fmt"
	"slices"

	"mien/codecs"
	"mien/models/inference"
)

// Ensemble is one model or more, with the same labels in any order, that answer together.
type Ensemble []*Model

// LoadEnsemble loads models on the CPU.
func LoadEnsemble(names ...string) (e Ensemble, err error) {
	for _, name := range names {
		model, err := Load(name, inference.CPU)
		if err == nil {
			if e = append(e, model); !sameLabels(model.Labels, e[0].Labels) {
				err = fmt.Errorf("%s and %s have different labels", names[0], name)
			}
		}
		if err != nil {
			e.Close()
			return nil, err
		}
	}
	return e, nil
}

func sameLabels(a, b []string) bool {
	within := func(some, all []string) bool {
		return !slices.ContainsFunc(some, func(label string) bool { return codecs.LabelIndex(all, label) < 0 })
	}
	return within(a, b) && within(b, a)
}

// Views lists those that the imported models among them read.
func (e Ensemble) Views() (views []View) {
	for _, model := range e {
		if model.Imported != nil && !slices.Contains(views, model.Imported.View) {
			views = append(views, model.Imported.View)
		}
	}
	return views
}

// Read returns the mean of what the models read in a face, in the order of the first one's labels.
func (e Ensemble) Read(face codecs.Plane, crops ...Crop) (codecs.Floats, error) {
	mean := make(codecs.Floats, len(e[0].Labels))
	for _, model := range e {
		answer, err := model.Read(face, crops...)
		if err != nil {
			return nil, err
		}
		for i, p := range answer {
			mean[codecs.LabelIndex(e[0].Labels, model.Labels[i])] += p / float32(len(e))
		}
	}
	return mean, nil
}

// Close frees the models.
func (e Ensemble) Close() {
	for _, model := range e {
		model.Close()
	}
}
