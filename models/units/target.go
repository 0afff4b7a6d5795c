package units

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"mien/codecs"
	"mien/models/face"
)

// expressions are those of FER+, in the order of a photo's votes.
var expressions = [...]string{"neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt"}

// votes has the share of each of expressions.
type votes [len(expressions)]float64

// neutral reports whether nearly all voters saw no expression.
func (v votes) neutral() bool { return v[0] >= 0.8 }

// clues say how the evidence for a unit is summed. A mesh alone takes a person's build for an action, and
// votes alone would only repeat the expression. So a face that is voted happy still has its brows raised
// if they stand high enough, and one that is voted surprised has not if they stand low.
var clues = map[int]struct {
	// moves weighs how far each measure lies from rest, in standard deviations of neutral faces.
	moves measures
	// usual is what each expression adds, by how usual the unit is in it.
	usual votes
}{
	codecs.AU01: {measures{innerBrowHeight: 1.5, outerBrowHeight: -0.4}, votes{-1.5, -0.5, 2.3, 1.3, -1, -1, 2.5, -0.5}},
	codecs.AU02: {measures{outerBrowHeight: 1.1}, votes{-1.5, -0.5, 2.3, -1, -1, -1.5, 1.5, 0}},
	codecs.AU04: {measures{innerBrowHeight: -0.4, browGap: -0.4}, votes{-1, -2, -1.5, 2.3, 3.7, 3.5, 1.8, 0.5}},
	codecs.AU05: {measures{eyeOpening: 1.3}, votes{-1.8, -1, 2.3, -1.5, 0, -1, 2.7, -1}},
	codecs.AU06: {measures{lowerLidDepth: -0.7, cheekDepth: -0.5}, votes{-2, 1.8, -2, 0, 0, 1, -1, 0}},
	codecs.AU07: {measures{lowerLidDepth: -0.9, eyeOpening: -0.3}, votes{-2, 0, -2, 0.3, 2, 2.2, 0, 0.5}},
	codecs.AU09: {measures{noseLength: -0.4, innerBrowHeight: -0.4, lowerLidDepth: -0.4}, votes{-2, -2, -2, -0.5, 1.5, 3.3, -1, 0}},
	codecs.AU10: {measures{upperLipDepth: -0.9, lipGap: 0.1}, votes{-2, -1.5, -2, 0, 1.6, 3, 0, 0.5}},
	codecs.AU12: {measures{mouthWidth: 0.4, cornerDroop: -0.35}, votes{-0.5, 1.7, -0.5, -3, -3, -3, -2, 0}},
	codecs.AU15: {measures{cornerDroop: 0.7}, votes{-1, -4, -3, 3.2, 0.7, 2, 0.5, 0}},
	codecs.AU17: {measures{lowerLipDepth: -1, lipGap: -0.5}, votes{-1, -3, -2, 2.2, 1.7, 2.2, 0, 2}},
	codecs.AU20: {measures{mouthWidth: 0.9, cornerDroop: 0.3}, votes{-2, -4, -1, 1, 0.7, 0.7, 3.5, -1.5}},
	codecs.AU26: {measures{lowerLipDepth: 0.5, lipGap: 0.3}, votes{-0.7, -1, 1.3, -0.3, 0, -0.3, 0.7, -1}},
}

// An action begins at this much evidence, and is full at that.
const someEvidence, fullEvidence = 1, 4.5

// openings are the units that a measure gives by itself: its values at rest and at a full action.
var openings = map[int]struct {
	measure    int
	rest, full float64
}{
	codecs.AU25: {lipGap, 0.035, 0.22},
	codecs.AU45: {eyeOpening, 0.058, 0.02},
}

// targets returns, for each photo, the share of a full action for each of face.UnitLogits.
func targets(photos []Photo) ([][]float32, error) {
	measured := make([]measures, len(photos))
	for i, photo := range photos {
		measured[i] = measure(photo.Mesh)
	}
	moved, err := fromPose(photos, measured)
	if err != nil {
		return nil, err
	}
	moved = fromSubject(photos, moved)
	all := make([][]float32, len(photos))
	for i, photo := range photos {
		for _, unit := range face.UnitLogits {
			clue := clues[unit]
			evidence := floats.Dot(clue.moves[:], moved[i][:]) + floats.Dot(clue.usual[:], photo.votes[:])
			share := ramp(evidence, someEvidence, fullEvidence)
			if opening, ok := openings[unit]; ok {
				share = ramp(measured[i][opening.measure], opening.rest, opening.full)
			}
			all[i] = append(all[i], float32(share))
		}
	}
	return all, nil
}

// fromPose returns how far each measure lies from that of neutral faces at the same pose, in their
// standard deviations.
func fromPose(photos []Photo, measured []measures) ([]measures, error) {
	const terms = 5
	poses := make([][terms]float64, len(photos))
	var neutralPoses, neutralMeasures []float64
	for i, photo := range photos {
		pose := face.NewHead(photo.Mesh).Pose()
		yaw, pitch := math.Abs(float64(pose.Yaw)), float64(pose.Pitch)
		poses[i] = [terms]float64{1, yaw, yaw * yaw, pitch, pitch * pitch}
		if photo.votes.neutral() {
			neutralPoses = append(neutralPoses, poses[i][:]...)
			neutralMeasures = append(neutralMeasures, measured[i][:]...)
		}
	}
	neutrals := len(neutralPoses) / terms
	var slopes, misses mat.Dense
	if neutrals < 2*terms {
		return nil, errors.New("action units need ten neutral faces or more")
	}
	x, y := mat.NewDense(neutrals, terms, neutralPoses), mat.NewDense(neutrals, measureCount, neutralMeasures)
	if err := slopes.Solve(x, y); err != nil {
		return nil, errors.New("action units need neutral faces at several poses")
	}
	misses.Mul(x, &slopes)
	misses.Sub(y, &misses)
	moved := make([]measures, len(photos))
	for m := range measureCount {
		slope, deviation := mat.Col(nil, m, &slopes), stat.StdDev(mat.Col(nil, m, &misses), nil)
		for i := range photos {
			moved[i][m] = (measured[i][m] - floats.Dot(poses[i][:], slope)) / deviation
		}
	}
	return moved, nil
}

// fromSubject takes a person's build off each photo's measures: the mean of that person's other neutral
// photos and of one average face, so that a single other photo counts by half.
func fromSubject(photos []Photo, moved []measures) []measures {
	neutrals := map[string][]int{}
	for i, photo := range photos {
		if photo.votes.neutral() {
			neutrals[photo.subject] = append(neutrals[photo.subject], i)
		}
	}
	own := make([]measures, len(photos))
	for i, photo := range photos {
		var sum measures
		count := 1.0
		for _, other := range neutrals[photo.subject] {
			if other != i {
				floats.Add(sum[:], moved[other][:])
				count++
			}
		}
		floats.AddScaledTo(own[i][:], moved[i][:], -1/count, sum[:])
	}
	return own
}

// ramp is 0 up to zero and 1 from one, on whichever side that lies.
func ramp(v, zero, one float64) float64 { return min(max((v-zero)/(one-zero), 0), 1) }
