package eval_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"mien/models/eval"
)

func TestReportOfAWorkedCase(t *testing.T) {
	c := eval.Confusion{Labels: []string{"a", "b", "c"}, Counts: [][]int{{6, 2, 0}, {1, 1, 0}, {0, 0, 0}}}
	require.Equal(t, `accuracy 70.00%, N = 10

  label  N  precision  recall     F1
      a  8      85.7%   75.0%  80.0%
      b  2      33.3%   50.0%  40.0%
      c  0          -       -      -

  label ↓ answer →  a  b  c
                 a  6  2  0
                 b  1  1  0
                 c  0  0  0
`, c.String())
}
