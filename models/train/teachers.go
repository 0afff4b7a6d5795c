package train

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/models/expression"
)

// meetTeachers matches the teachers' labels to those of the data. It asks them about each face now, if
// they are not to see its augmented views.
func (d *descent) meetTeachers(ctx context.Context) (err error) {
	theirs := d.teachers[0].Labels
	if !slices.Equal(theirs, d.Data.Labels) {
		shared := 0
		for _, label := range d.Data.Labels {
			place := codecs.LabelIndex(theirs, label)
			d.places = append(d.places, place)
			if place >= 0 {
				shared++
			}
		}
		if shared < 2 {
			return fmt.Errorf("the teacher tells %v, but %s has %v", theirs, d.Data.Name, d.Data.Labels)
		}
	}
	// An augmented view is of the aligned face, and would cost an imported teacher its colour or its detail.
	ownCrops := slices.ContainsFunc(d.teachers.Views(), func(v expression.View) bool { return v != expression.Aligned(d.Data.Size) })
	if d.Steady > 0 || ownCrops {
		d.answers, err = d.askOnce(ctx)
	}
	return err
}

// askOnce returns the teachers' answer for each training face as it is.
func (d *descent) askOnce(ctx context.Context) ([]codecs.Floats, error) {
	answers := make([]codecs.Floats, len(d.Data.Train))
	var askers errgroup.Group
	askers.SetLimit(d.Threads)
	for i, sample := range d.Data.Train {
		askers.Go(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			answers[i], err = d.teachers.Read(sample.Face, sample.Crops...)
			return err
		})
	}
	return answers, askers.Wait()
}

// translate turns the teachers' answer into one over the data's labels, each of which has its place among
// theirs, or -1. A label that the teachers lack keeps its votes, and they share out the rest.
func translate(answer codecs.Floats, places []int, votes codecs.Floats) codecs.Floats {
	var rest, sum float32
	for i, place := range places {
		if place >= 0 {
			rest += votes[i]
			sum += answer[place]
		}
	}
	translated := slices.Clone(votes)
	for i, place := range places {
		if place >= 0 && sum > 0 {
			translated[i] = rest * (answer[place] / sum)
		}
	}
	return translated
}
