package eval_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/models/eval"
)

func TestReportOfAWorkedCase(t *testing.T) {
	a, b := codecs.Floats{0.9, 0.05, 0.05}, codecs.Floats{0.2, 0.7, 0.1}
	r := eval.Result{Labels: []string{"a", "b", "c"}, Foreign: 4, Answers: slices.Concat(
		slices.Repeat([]eval.Answer{{Probabilities: a}}, 6), []eval.Answer{{Probabilities: b}, {Probabilities: b}, {Probabilities: a, Label: 1}, {Probabilities: b, Label: 1}})}
	// The confident bin is off by 6.3 − 6, and the other by 2.1 − 1.
	require.Equal(t, `accuracy 70.00%, N = 10
4 more faces have a label that the model lacks, and are left out
95% interval 39.7% to 89.2%, mean recall 62.5%, calibration error 14.0%

  label  N  precision  recall     F1
      a  8      85.7%   75.0%  80.0%
      b  2      33.3%   50.0%  40.0%
      c  0          -       -      -

  label ↓ answer →  a  b  c
                 a  6  2  0
                 b  1  1  0
                 c  0  0  0
`, r.String())
}

func TestSharpeningMatchesConfidenceToAccuracy(t *testing.T) {
	unsure := codecs.Floats{2.0 / 3, 1.0 / 3} // odds of 2, where those of 2^1.58 would be right
	r := eval.Result{Labels: []string{"a", "b"}, Answers: []eval.Answer{{Probabilities: unsure}, {Probabilities: unsure}, {Probabilities: unsure}, {Probabilities: unsure, Label: 1}}}
	require.InDelta(t, 1.58, r.Sharpening(), 0.011)
}
