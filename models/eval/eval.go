// Package eval scores a model on labelled faces.
package eval

import (
	"fmt"
	"math"

	"mien/codecs"
	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/nn"
)

// Result has a model's answer for each face.
type Result struct {
	Labels  []string
	Answers []Answer
	// Foreign counts the faces that were left out because the model lacks their label.
	Foreign int
}

// Answer is the probability of each label, and the index of the right one.
type Answer struct {
	Probabilities codecs.Floats
	Label         int
}

// Score runs models on a single crop of each sample of a set, whose labels are matched to theirs by name.
func Score(models expression.Ensemble, set *dataset.Set, samples []dataset.Sample) (Result, error) {
	r := Result{Labels: models[0].Labels}
	for _, sample := range samples {
		label := codecs.LabelIndex(r.Labels, set.Labels[sample.Label()])
		if label < 0 {
			r.Foreign++
			continue
		}
		probabilities, err := models.Read(sample.Face, sample.Crops...)
		if err != nil {
			return r, err
		}
		r.Answers = append(r.Answers, Answer{probabilities, label})
	}
	if len(r.Answers) == 0 {
		return r, fmt.Errorf("the model tells %v, but %s has %v", r.Labels, set.Name, set.Labels)
	}
	return r, nil
}

// Confusion counts the answers.
func (r Result) Confusion() Confusion {
	c := Confusion{Labels: r.Labels}
	for range r.Labels {
		c.Counts = append(c.Counts, make([]int, len(r.Labels)))
	}
	for _, a := range r.Answers {
		c.Counts[a.Label][a.Probabilities.Top()]++
	}
	return c
}

// CalibrationError is the mean distance between confidence and accuracy, over 15 bins of confidence.
func (r Result) CalibrationError() (sum float64) {
	var excess [15]float64
	for _, a := range r.Answers {
		top := a.Probabilities.Top()
		confidence := float64(a.Probabilities[top])
		bin := &excess[min(int(confidence*float64(len(excess))), len(excess)-1)]
		if *bin += confidence; top == a.Label {
			*bin--
		}
	}
	for _, e := range excess {
		sum += math.Abs(e)
	}
	return sum / float64(len(r.Answers))
}

// Sharpening returns the factor on the logits, from ½ to 2, that makes the right labels most likely.
func (r Result) Sharpening() (best float32) {
	least, logits := math.Inf(1), make([]float32, len(r.Labels))
	for step := 25; step <= 100; step++ {
		factor, loss := float32(step)/50, 0.0
		for _, a := range r.Answers {
			for i, p := range a.Probabilities {
				logits[i] = factor * float32(math.Log(float64(p)+1e-30))
			}
			nn.Softmax(logits)
			loss -= math.Log(float64(logits[a.Label]) + 1e-30)
		}
		if loss < least {
			best, least = factor, loss
		}
	}
	return best
}

// String gives the overall figures, and then those of the confusion matrix.
func (r Result) String() string {
	c, note := r.Confusion(), ""
	share, n := c.Accuracy()
	low, high := c.Interval()
	if r.Foreign > 0 {
		note = fmt.Sprintf("%d more faces have a label that the model lacks, and are left out\n", r.Foreign)
	}
	return fmt.Sprintf("accuracy %.2f%%, N = %d\n%s95%% interval %.1f%% to %.1f%%, mean recall %.1f%%, calibration error %.1f%%\n\n%s",
		100*share, n, note, 100*low, 100*high, 100*c.MeanRecall(), 100*r.CalibrationError(), c)
}
