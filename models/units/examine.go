package units

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"mien/codecs"
	"mien/models/expression"
	"mien/models/face"
	"mien/models/imaging"
	"mien/models/inference"
)

// Exam holds a network's answers for examples that it was not taught.
type Exam struct {
	examples []Example
	// logits has, for each of face.UnitLogits, its value on each example.
	logits [][]float64
}

// Examine runs the file of a network, as it would be served, on some examples.
func Examine(file []byte, examples []Example) (Exam, error) {
	reader, err := face.NewUnitReader(file, inference.CPU)
	if err != nil {
		return Exam{}, err
	}
	defer reader.Close()
	exam := Exam{examples: examples, logits: make([][]float64, len(face.UnitLogits))}
	for _, example := range examples {
		patch, err := expression.Align(imaging.PictureOf(example.Photo), example.landmarks, face.UnitsPatch)
		if err != nil {
			return Exam{}, err
		}
		logits, err := reader.Logits(patch.Grey)
		if err != nil {
			return Exam{}, err
		}
		for i, logit := range logits {
			exam.logits[i] = append(exam.logits[i], float64(logit))
		}
	}
	return exam, nil
}

// String gives each unit's correlation with its targets.
func (e Exam) String() string {
	var parts []string
	for i, unit := range face.UnitLogits {
		var answers, targets []float64
		for j, example := range e.examples {
			answers = append(answers, 1/(1+math.Exp(-e.logits[i][j])))
			targets = append(targets, float64(example.target[i]))
		}
		parts = append(parts, fmt.Sprintf("%s %.2f", codecs.Units[unit].Name, stat.Correlation(answers, targets, nil)))
	}
	return "correlations " + strings.Join(parts, ", ")
}

// Shifts returns by how much to lower each logit, so that the unit is above 1 on few of the neutral faces
// that lack it. A network that is unsure answers with the mean of its lessons, of which most show some action.
func (e Exam) Shifts() []float32 {
	logitOfOne := -math.Log(codecs.FullAction - 1)
	shifts := make([]float32, len(e.logits))
	for i, logits := range e.logits {
		var resting []float64
		for j, example := range e.examples {
			if example.neutral && example.target[i] == 0 {
				resting = append(resting, logits[j])
			}
		}
		slices.Sort(resting)
		few := 0.01
		if _, measured := openings[face.UnitLogits[i]]; measured { // The mesh misses some parted lips and shut eyes.
			few = 0.02
		}
		if len(resting) > 0 {
			shifts[i] = float32(min(logitOfOne-stat.Quantile(1-few, stat.Empirical, resting, nil), 0))
		}
	}
	return shifts
}
