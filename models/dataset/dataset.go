// Package dataset reads labelled faces for training and evaluation.
package dataset

import (
	"fmt"
	"slices"

	"mien/codecs"
)

// Sample is an aligned grey face, and the share of its votes that each label got.
type Sample struct {
	Face  codecs.Plane
	Votes codecs.Floats
}

// Label returns the index of the label with the most votes.
func (s Sample) Label() int { return s.Votes.Top() }

// Set is a data set. Recipes and checkpoints are chosen on Validation; Test is only ever scored.
type Set struct {
	Name   string
	Labels []string
	// Size is the side of every face, in pixels.
	Size                    int
	Train, Validation, Test []Sample
}

// Split returns the samples of the split with this name.
func (s *Set) Split(name string) ([]Sample, error) {
	samples, ok := map[string][]Sample{"train": s.Train, "validation": s.Validation, "test": s.Test, "all": slices.Concat(s.Train, s.Validation, s.Test)}[name]
	switch {
	case !ok:
		return nil, fmt.Errorf("no split is named %q; there are train, validation, test and all", name)
	case len(samples) == 0:
		return nil, fmt.Errorf("the %s split of %s is empty", name, s.Name)
	}
	return samples, nil
}
