// Package dataset reads labelled faces for training and evaluation.
package dataset

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mien/codecs"
	"mien/models/expression"
)

// Sample is an aligned grey face, and the share of its votes that each label got.
type Sample struct {
	Face  codecs.Plane
	Votes codecs.Floats
	// Subject is the person, or else a name that only this face has.
	Subject string
	// Crops has the face as each imported model wants it, if it comes from a photo.
	Crops []expression.Crop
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
	// Disputed has the faces of the training split on which no label has a majority. No split has their subjects.
	Disputed []Sample
	// Missed names the photos of a published set that have no face to read.
	Missed []error
}

// String gives the sizes of the splits, and the labels.
func (s *Set) String() string {
	return fmt.Sprintf("%s has %d faces for training, %d for validation and %d for test, of %s",
		s.Name, len(s.Train), len(s.Validation), len(s.Test), strings.Join(s.Labels, ", "))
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

// Add puts the training faces of another set among those of s. Their labels are matched by name.
func (s *Set) Add(other *Set) error {
	if other.Size != s.Size {
		return fmt.Errorf("%s has faces of %d pixels, but %s has faces of %d", other.Name, other.Size, s.Name, s.Size)
	}
	for _, label := range other.Labels {
		if !slices.Contains(s.Labels, label) {
			return fmt.Errorf("%s has the label %q, but %s has only %v", other.Name, label, s.Name, s.Labels)
		}
	}
	for _, sample := range other.Train {
		votes := make(codecs.Floats, len(s.Labels))
		for i, label := range other.Labels {
			votes[slices.Index(s.Labels, label)] = sample.Votes[i]
		}
		sample.Votes = votes
		sample.Subject = other.Name + "/" + sample.Subject
		s.Train = append(s.Train, sample)
	}
	return nil
}

// Folds deals all of the subjects, in order of name, into k groups, or each into its own if k is 0. It
// returns a set for each group, which is its test split. A tenth of the other subjects validate.
func (s *Set) Folds(k int) ([]*Set, error) {
	people := map[string][]Sample{}
	for _, sample := range slices.Concat(s.Train, s.Validation, s.Test) {
		people[sample.Subject] = append(people[sample.Subject], sample)
	}
	subjects := slices.Sorted(maps.Keys(people))
	if k == 0 {
		k = len(subjects)
	}
	const most = 1000
	if k < 2 || k > min(len(subjects), most) || len(subjects)-(len(subjects)+k-1)/k < 2 {
		return nil, fmt.Errorf("the %d subjects of %s cannot make %d folds: it takes 2 to %d, each with a subject to test and two left to train and validate", len(subjects), s.Name, k, most)
	}
	folds := make([]*Set, k)
	for f := range folds {
		fold, others := &Set{Name: s.Name, Labels: s.Labels, Size: s.Size, Disputed: s.Disputed}, 0
		for i := range subjects {
			at, split := (f+i)%len(subjects), &fold.Test // so that the folds validate on different subjects
			if at%k != f {
				if split = &fold.Train; others%10 == 0 {
					split = &fold.Validation
				}
				others++
			}
			*split = append(*split, people[subjects[at]]...)
		}
		folds[f] = fold
	}
	return folds, nil
}
