package train

import (
	"context"
	"math/rand/v2"

	"mien/codecs"
	"mien/models/autodiff"
	"mien/models/expression"
)

// descent trains a network by following gradients.
type descent struct {
	*trainer
	program  *autodiff.Program
	teachers expression.Ensemble
	// answers, if the teachers are asked once, has their answer for each training face.
	answers []codecs.Floats
	// places, if the teachers have other labels, has the place of each of the data's among theirs, or -1.
	places []int
	// targets has each batch member's distribution over the labels.
	targets  []float32
	locality *locality
}

func (t *trainer) descend(ctx context.Context) (err error) {
	d := &descent{trainer: t, targets: make([]float32, t.Batch*len(t.Data.Labels))}
	if d.teachers, err = expression.LoadEnsemble(t.Teachers...); err != nil {
		return err
	}
	defer d.teachers.Close()
	if len(d.teachers) > 0 {
		if err := d.meetTeachers(ctx); err != nil {
			return err
		}
	}
	if t.LastLayer {
		bodyOf(t.network).Freeze()
	}
	if d.program, err = autodiff.Training(t.network.Graph, t.settings(t.Batch), d.losses()...); err != nil {
		return err
	}
	defer d.program.Close()
	return t.eachEpoch(func(random *rand.Rand) error { return d.epoch(ctx, random) })
}

func (d *descent) losses() (losses []*autodiff.Loss) {
	for _, head := range d.network.Heads {
		losses = append(losses, &autodiff.Loss{Of: head.Logits, Measure: autodiff.CrossEntropy, Weight: head.Weight, Targets: d.targets})
	}
	if d.Steady > 0 {
		losses = append(losses, agreement(d.network.Outputs[0].Layer, d.Batch, float32(d.Steady)))
	}
	d.locality = &locality{labels: make([]int, d.Batch)}
	if d.network.Locality > 0 {
		features := d.network.Features[0]
		d.locality.centres = make([]float32, d.Batch*features.C)
		losses = append(losses, &autodiff.Loss{
			Of: features, Measure: autodiff.HalfSquare, Weight: d.network.Locality, Targets: d.locality.centres, Seen: d.locality.see,
		})
	}
	return losses
}

// epoch makes one pass over the training faces, and validates the result.
func (d *descent) epoch(ctx context.Context, random *rand.Rand) error {
	order := d.order(random)
	if d.Steady > 0 {
		order = twice(order)
	}
	d.locality.recent = map[int][][]float32{} // so that a resumed run is the same
	report, err := d.pass(ctx, d.program, len(order)/d.Batch, d.network.Flood, func(step int) error {
		err := d.fill(order[step*d.Batch:][:d.Batch], random)
		d.program.Drop(random)
		return err
	})
	if err != nil {
		return err
	}
	return d.validate(report)
}
