package compare

import (
	"context"
	"fmt"

	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/train"
)

// sweep is an SVM's accuracy at each value of one setting.
type sweep struct {
	Name, Setting string
	Values        []int
	Accuracy      []float64
}

// sweeps adds them to the page, and returns the tasks that fill them in. They choose among settings, and
// so are scored on validation faces.
func (j Job) sweeps(ctx context.Context, p *page) (tasks []func() error) {
	small := &dataset.Set{Name: j.Data.Name, Labels: j.Data.Labels, Size: j.Data.Size,
		Train: spread(j.Data.Train, j.SweepFaces), Validation: spread(j.Data.Validation, j.SweepFaces/2+1)}
	p.SweepOn = fmt.Sprintf("fitted to %d training faces and scored on %d validation faces", len(small.Train), len(small.Validation))
	add := func(name, setting, model string, values []int, options func(value int) map[string]string) {
		s := &sweep{name, setting, values, make([]float64, len(values))}
		p.Sweeps = append(p.Sweeps, s)
		for i, value := range values {
			tasks = append(tasks, func() error {
				file, err := train.Run(ctx, train.Job{
					Recipe: train.Recipe{Model: model, Options: options(value), Method: train.Methods[train.Usual]},
					Data:   small, OnStep: func(int, int) {}, OnResult: func(string) {},
				})
				if err != nil {
					return err
				}
				card, err := expression.ReadCard(file)
				s.Accuracy[i] = card.Accuracy.Share
				return err
			})
		}
	}
	size, depths := j.Data.Size, []int{25, 50, 75, 100}
	for _, kind := range []string{"lbp", "hog"} {
		add(kind, "cell", "lbp-svm", []int{size / 12, size / 8, size / 6, size / 4, size / 3}, func(cell int) map[string]string {
			return map[string]string{"histograms": fmt.Sprint(kind, ":", cell)}
		})
	}
	for _, name := range j.Backbones {
		add(name, "depth", "resnet18-svm", depths, func(depth int) map[string]string {
			return map[string]string{"backbone": name, "depth": fmt.Sprint(depth)}
		})
	}
	if len(j.Backbones) > 0 {
		add(j.Backbones[0]+" + lbp", "depth", "resnet18-svm", depths, func(depth int) map[string]string {
			return map[string]string{"backbone": j.Backbones[0], "depth": fmt.Sprint(depth), "histograms": "lbp:16"}
		})
	}
	return tasks
}

// spread takes n samples at most, evenly from all.
func spread(samples []dataset.Sample, n int) (chosen []dataset.Sample) {
	n = min(n, len(samples))
	for i := range n {
		chosen = append(chosen, samples[i*len(samples)/n])
	}
	return chosen
}
