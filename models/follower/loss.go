package follower

import (
	"math"
	"sync"

	"mien/codecs"
	"mien/models/face"
)

const (
	// logitWeight is that of each logit's cross-entropy, beside a mesh's error in pixels.
	logitWeight = 0.3
	// A mesh fits up to a mean error of goodFit pixels of the crop, and does not from badFit.
	goodFit, badFit = 2.5, 4.5
	// unknown, as the target of a logit, teaches nothing.
	unknown = -1
)

// importance has the weight of each coordinate; they add up to 2, as x and y of one point would. The
// landmarks of brows, eyes, nose and lips count ten times as much as other points, and depth half as much.
var importance = sync.OnceValue(func() []float32 {
	const jaw = 17 // landmarks
	weights := make([]float32, 0, meshValues)
	for range codecs.MeshPoints {
		weights = append(weights, 1, 1, 0.5)
	}
	for _, point := range face.LandmarkIndices()[jaw:] {
		copy(weights[3*point:], []float32{10, 10, 2})
	}
	var total float32
	for _, w := range weights {
		total += w
	}
	for i := range weights {
		weights[i] *= 2 / total
	}
	return weights
})

// gaps are the heights between lids and between lips, whose errors count beside those of the points.
var gaps = []struct {
	upper, lower int
	weight       float32
}{
	{160, 144, 0.2}, {159, 145, 0.3}, {158, 153, 0.2},
	{385, 380, 0.2}, {386, 374, 0.3}, {387, 373, 0.2},
	{82, 87, 0.1}, {13, 14, 0.3}, {312, 317, 0.1},
}

// Loss is the autodiff.Measure of an answer against a lesson's target. Where the lesson shows a face, the
// fit score is taught whether the answer's own mesh is right.
func Loss(answer, target, gradient []float32) (loss float32) {
	clear(gradient)
	fits := target[face.FitLogit]
	if fits > 0 {
		loss = meshLoss(answer, target, gradient)
		fits = float32(ramp(Distance(answer, target), badFit, goodFit))
	}
	loss += logitLoss(answer, face.FitLogit, fits, gradient)
	loss += logitLoss(answer, face.EyesLogit, target[face.EyesLogit], gradient)
	loss += logitLoss(answer, face.MouthLogit, target[face.MouthLogit], gradient)
	return loss
}

func meshLoss(answer, target, gradient []float32) (loss float32) {
	for i, weight := range importance() {
		miss := answer[i] - target[i]
		gradient[i] = signed(weight, miss)
		loss += gradient[i] * miss
	}
	for _, gap := range gaps {
		upper, lower := 3*gap.upper+1, 3*gap.lower+1
		miss := (answer[lower] - answer[upper]) - (target[lower] - target[upper])
		slope := signed(gap.weight, miss)
		gradient[lower] += slope
		gradient[upper] -= slope
		loss += slope * miss
	}
	return loss
}

func logitLoss(answer []float32, at int, target float32, gradient []float32) float32 {
	if target == unknown {
		return 0
	}
	logit := float64(answer[at])
	gradient[at] = logitWeight * (float32(1/(1+math.Exp(-logit))) - target)
	softplus := max(logit, 0) + math.Log1p(math.Exp(-math.Abs(logit)))
	return logitWeight * float32(softplus-float64(target)*logit)
}

// Distance returns the mean distance in the image between the 68 landmarks of two meshes.
func Distance(a, b []float32) float64 {
	sum := 0.0
	for _, point := range face.LandmarkIndices() {
		sum += codecs.Mesh{Floats: a}.Point(point).Distance(codecs.Mesh{Floats: b}.Point(point))
	}
	return sum / codecs.LandmarkPoints
}

// signed returns size with the sign of another number.
func signed(size, sign float32) float32 {
	return math.Float32frombits(math.Float32bits(size) | math.Float32bits(sign)&(1<<31))
}

// ramp is 0 up to zero and 1 from one, on whichever side that lies.
func ramp(v, zero, one float64) float64 { return min(max((v-zero)/(one-zero), 0), 1) }
