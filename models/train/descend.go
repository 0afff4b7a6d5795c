package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"mien/models/autodiff"
	"mien/models/expression"
)

// descent trains a network by following gradients.
type descent struct {
	*trainer
	program  *autodiff.Program
	teachers expression.Ensemble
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
	if len(d.teachers) > 0 && !slices.Equal(d.teachers[0].Labels, t.Data.Labels) {
		return fmt.Errorf("the teacher tells %v, but %s has %v", d.teachers[0].Labels, t.Data.Name, t.Data.Labels)
	}
	if d.program, err = autodiff.Training(t.network.Graph, t.Batch, t.Threads, d.losses()...); err != nil {
		return err
	}
	defer d.program.Close()
	for t.state.Epochs < t.Epochs && err == nil {
		var report string
		if report, err = d.epoch(ctx); err == nil {
			err = t.validate(report)
		}
		if t.state.Epochs++; err == nil && t.Checkpoint != "" {
			err = t.state.save(t.Checkpoint)
		}
	}
	return err
}

func (d *descent) losses() (losses []*autodiff.Loss) {
	for _, head := range d.network.Heads {
		losses = append(losses, &autodiff.Loss{Of: head.Logits, Measure: autodiff.CrossEntropy, Weight: head.Weight, Targets: d.targets})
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

// epoch makes one pass over the training faces, and describes it.
func (d *descent) epoch(ctx context.Context) (report string, err error) {
	number, loss := d.state.Epochs+1, 0.0
	random, start := d.random(number), time.Now()
	order := d.order(random)
	steps := len(order) / d.Batch
	d.locality.recent = map[int][][]float32{} // so that a resumed run is the same
	for i := range steps {
		if err := ctx.Err(); err != nil {
			return report, err
		}
		if err := d.fill(order[i*d.Batch:][:d.Batch], random); err != nil {
			return report, err
		}
		d.program.Drop(random)
		if err := d.program.Run(); err != nil {
			return report, err
		}
		if loss += float64(d.program.Loss()) / float64(steps); math.IsNaN(loss) {
			return report, errors.New("training diverged; lower the learning rate")
		}
		step, total := d.state.Epochs*steps+i+1, d.Epochs*steps
		flooding := float32(math.Copysign(1, float64(d.program.Loss()-d.network.Flood))) // the slope of |loss − flood|
		d.step(d.program, d.state.Moments, step, total, flooding)
		d.OnStep(step, total)
	}
	return fmt.Sprintf("epoch %d/%d: loss %.4f, %.0f faces/s", number, d.Epochs, loss, float64(steps*d.Batch)/time.Since(start).Seconds()), nil
}
