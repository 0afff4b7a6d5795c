package bench

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

func TestChangeMatchesSciPy(t *testing.T) {
	// ttest_ind(log(after), log(before), equal_var=False).confidence_interval(0.9)
	c := change([]float64{5.1, 4.9, 5.3, 5.0}, []float64{6.0, 6.9, 6.2}, 15)
	require.InDeltaSlice(t, []float64{11.8768, 40.2863}, []float64{c.Low, c.High}, 0.001)
	require.Equal(t, Slower, c.Verdict)
	require.Equal(t, Tolerable, change([]float64{5, 5, 5}, []float64{5, 5, 5}, 0).Verdict)
}

func TestVerdictsUnderNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	// verdicts counts those of 1,000 comparisons of nine runs, with so much noise in each run.
	verdicts := func(slowdown, noise float64) map[string]int {
		runs := func(cost float64) (costs []float64) {
			for range 9 {
				costs = append(costs, cost*math.Exp(noise*random.NormFloat64()))
			}
			return costs
		}
		counts := map[string]int{}
		for range 1000 {
			counts[change(runs(5), runs(5*slowdown), 15).Verdict]++
		}
		return counts
	}
	require.Greater(t, verdicts(1, 0.08)[Tolerable], 950)
	require.Greater(t, verdicts(1.25, 0.08)[Slower], 950)
	require.Equal(t, 1000, verdicts(0.5, 0.08)[Tolerable])
	wild := verdicts(1, 0.5)
	require.Less(t, wild[Slower], 70)
	require.Greater(t, wild[Unclear], 750)
}

func costing(name string, costs ...float64) *Report {
	r := &Report{Settings: map[string]string{"--fps": "15"}}
	c := r.newCase("%s", name)
	for _, cost := range costs {
		c.add("CPU", costUnit, cost)
	}
	return r
}

func TestCompareSaysWhatItCannotJudge(t *testing.T) {
	var text strings.Builder
	require.NoError(t, costing("a", 5, 5.1, 4.9).WriteJSON(&text))
	baseline, err := ReadBaseline(kit.Write(t, filepath.Join(t.TempDir(), "a.json"), text.String()))
	require.NoError(t, err)

	noisy := costing("a", 3, 6, 12)
	noisy.Settings["--fps"] = "10"
	noisy.Compare(baseline, 15)
	require.Empty(t, noisy.Failures)
	require.Len(t, noisy.Notes, 2)
	require.Equal(t, `The baseline had --fps "15", and this has "10".`, noisy.Notes[0])
	require.Contains(t, noisy.Notes[1], "too busy to tell")

	for _, unmatched := range []*Report{costing("b", 5, 5, 5), costing("a")} {
		unmatched.Compare(baseline, 15)
		require.Len(t, unmatched.Failures, 1)
	}
}

func TestABaselineWithoutCostsIsRefused(t *testing.T) {
	figure := func(text string) string { return `{"cases": [{"figures": [` + text + `]}]}` }
	for _, text := range []string{
		"", "null", "[]", `{"cases": [null]}`, figure("null"),
		figure(`{"unit": "ms a frame", "runs": [1, 2]}`), figure(`{"unit": "ms a frame", "runs": [1, 2, 0]}`),
	} {
		_, err := ReadBaseline(kit.Write(t, filepath.Join(t.TempDir(), "a.json"), text))
		require.ErrorContains(t, err, "a.json", text)
	}
}
