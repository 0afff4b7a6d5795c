package expression

import (
	"fmt"
	"slices"

	"mien/codecs"
	"mien/models/inference"
)

// Ensemble is one model or more, with the same labels, that answer together.
type Ensemble []*Model

// LoadEnsemble loads models on the CPU.
func LoadEnsemble(names ...string) (e Ensemble, err error) {
	for _, name := range names {
		model, err := Load(name, inference.CPU)
		if err == nil {
			if e = append(e, model); !slices.Equal(model.Labels, e[0].Labels) {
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

// Read returns the mean of the models' probabilities for an aligned face.
func (e Ensemble) Read(face codecs.Plane) (codecs.Floats, error) {
	mean := make(codecs.Floats, len(e[0].Labels))
	for _, model := range e {
		answer, err := model.Read(face)
		if err != nil {
			return nil, err
		}
		for i, p := range answer {
			mean[i] += p / float32(len(e))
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
