// Package compare measures expression models side by side, and writes one HTML page about them.
package compare

import (
	"context"
	_ "embed"
	"fmt"
	"image"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/models/dataset"
	"mien/models/eval"
	"mien/models/expression"
	"mien/models/imaging"
	"mien/sinks/web"
)

//go:embed compare.js
var script string

// Job is a comparison.
type Job struct {
	Names  []string
	Models []*expression.Model
	Data   *dataset.Set
	// Split names the faces that the models are scored on.
	Split string
	// The sweeps fit SVMs to so many training faces, with these ImageNet networks. 0 leaves them out.
	SweepFaces int
	Backbones  []string
	// OnStep is called concurrently.
	OnStep func(done, total int)
}

// decibels are the peak signal-to-noise ratios that are tried.
var decibels = []float64{30, 25, 20, 15}

type page struct {
	On       string    `json:"on"`
	Decibels []float64 `json:"decibels"`
	Models   []*entry  `json:"models"`
	Sweeps   []*sweep  `json:"sweeps"`
	SweepOn  string    `json:"sweepOn"`
	Version  string    `json:"version"`
}

type entry struct {
	Name                                     string
	Labels                                   []string
	N, Bytes                                 int
	Accuracy, Low, High, Recall, Calibration float64
	Milliseconds, EyesCovered, MouthCovered  float64
	Gaussian, SaltAndPepper                  []float64
	Classes                                  [][]string
	Counts                                   [][]int
}

// Write runs the job, and writes its page.
func (j Job) Write(ctx context.Context, w io.Writer) error {
	samples, err := j.Data.Split(j.Split)
	if err != nil {
		return err
	}
	p := page{On: j.Data.Name + " " + j.Split, Decibels: decibels, Sweeps: []*sweep{}, Version: codecs.Release()}
	var tasks []func() error
	for i, model := range j.Models {
		each, err := eval.Time(model) // while nothing else runs
		if err != nil {
			return err
		}
		e := &entry{Name: j.Names[i], Bytes: model.Bytes, Milliseconds: 1000 * each.Seconds()}
		p.Models, tasks = append(p.Models, e), append(tasks, e.tasks(model, j.Data, samples)...)
	}
	if j.SweepFaces > 0 {
		tasks = append(tasks, j.sweeps(ctx, &p)...)
	}
	var done atomic.Int64
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, task := range tasks {
		group.Go(func() error {
			if running.Err() != nil {
				return running.Err()
			}
			defer func() { j.OnStep(int(done.Add(1)), len(tasks)) }()
			return task()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return web.Write(w, fmt.Sprint("Mien: models on ", p.On), script, p)
}

// tasks fill in the entry.
func (e *entry) tasks(model *expression.Model, set *dataset.Set, samples []dataset.Sample) []func() error {
	tasks := []func() error{func() error {
		result, err := eval.Score(expression.Ensemble{model}, set, samples)
		c := result.Confusion()
		e.Accuracy, e.N = c.Accuracy()
		e.Low, e.High = c.Interval()
		e.Labels, e.Counts, e.Recall, e.Calibration = c.Labels, c.Counts, c.MeanRecall(), result.CalibrationError()
		for i := range c.Labels {
			e.Classes = append(e.Classes, c.Class(i))
		}
		return err
	}}
	// Every model sees the same spoilt faces, so an imported one goes without its own crops.
	under := func(accuracy *float64, spoil func(codecs.Plane, *rand.Rand)) {
		tasks = append(tasks, func() error {
			spoilt, random := slices.Clone(samples), rand.New(rand.NewPCG(1, 1))
			for i := range spoilt {
				spoilt[i].Face.Pix = slices.Clone(spoilt[i].Face.Pix)
				spoilt[i].Crops = nil
				spoil(spoilt[i].Face, random)
			}
			result, err := eval.Score(expression.Ensemble{model}, set, spoilt)
			*accuracy, _ = result.Confusion().Accuracy()
			return err
		})
	}
	e.Gaussian, e.SaltAndPepper = make([]float64, len(decibels)), make([]float64, len(decibels))
	for i, level := range decibels {
		under(&e.Gaussian[i], func(face codecs.Plane, r *rand.Rand) { imaging.AddGaussian(face, imaging.NoiseAt(level), r) })
		under(&e.SaltAndPepper[i], func(face codecs.Plane, r *rand.Rand) { imaging.AddSaltAndPepper(face, imaging.NoiseAt(level), r) })
	}
	under(&e.EyesCovered, cover(image.Rect(7, 14, 41, 24)))
	under(&e.MouthCovered, cover(image.Rect(12, 31, 36, 44)))
	return tasks
}

// cover blacks out a part, given as on one of FER2013's faces.
func cover(part image.Rectangle) func(codecs.Plane, *rand.Rand) {
	return func(face codecs.Plane, _ *rand.Rand) {
		imaging.Fill(face, image.Rectangle{part.Min.Mul(face.Width).Div(dataset.FERSize), part.Max.Mul(face.Width).Div(dataset.FERSize)}, 0)
	}
}
