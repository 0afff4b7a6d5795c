package bench

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// costUnit is that of the figure by which builds are compared. Other programs disturb CPU time far
// less than they do a rate.
const costUnit = "ms a frame"

// The verdicts on a Change.
const (
	Slower    = "slower"
	Tolerable = "within the tolerance"
	Unclear   = "too noisy to tell"
)

// Change is how much more CPU time a frame takes than in a baseline, in percent.
type Change struct {
	Percent float64 `json:"percent"`
	// Low and High bound the change with 95% confidence each.
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	Verdict string  `json:"verdict"`
}

func (c *Change) String() string {
	return fmt.Sprintf("%+.0f%% CPU\t%+.0f%% to %+.0f%%: %s", c.Percent, c.Low, c.High, c.Verdict)
}

// change compares two samples by Welch's t-test on their logarithms. It is Slower if it is beyond the
// tolerance, and chance does not explain that it is above zero.
func change(before, after []float64, tolerance float64) *Change {
	meanBefore, noiseBefore := logMean(before)
	meanAfter, noiseAfter := logMean(after)
	margin := 0.0
	if noise := noiseBefore + noiseAfter; noise > 0 {
		freedom := noise * noise /
			(noiseBefore*noiseBefore/float64(len(before)-1) + noiseAfter*noiseAfter/float64(len(after)-1))
		margin = distuv.StudentsT{Sigma: math.Sqrt(noise), Nu: freedom}.Quantile(0.95)
	}
	percent := func(offset float64) float64 { return 100 * math.Expm1(meanAfter-meanBefore+offset) }
	c := &Change{Percent: percent(0), Low: percent(-margin), High: percent(margin), Verdict: Unclear}
	if c.Percent > tolerance && c.Low > 0 {
		c.Verdict = Slower
	} else if c.High <= tolerance {
		c.Verdict = Tolerable
	}
	return c
}

// logMean returns the mean of the values' logarithms, and the variance of that mean.
func logMean(values []float64) (mean, variance float64) {
	logs := make([]float64, len(values))
	for i, v := range values {
		logs[i] = math.Log(v)
	}
	mean, variance = stat.MeanVariance(logs, nil)
	return mean, variance / float64(len(logs))
}

// LeastRuns is the fewest that can be compared.
const LeastRuns = 3

// costs returns the CPU time for each frame in each run, or nil if there are too few.
func (c *Case) costs() []float64 {
	f := c.find(func(f *Figure) bool { return f != nil && f.Unit == costUnit })
	if f == nil || len(f.Runs) < LeastRuns || slices.Min(f.Runs) <= 0 {
		return nil
	}
	return f.Runs
}

// ReadBaseline reads what mien bench --json wrote.
func ReadBaseline(path string) (*Report, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var r Report
	if err := json.Unmarshal(text, &r); err != nil || slices.Contains(r.Cases, nil) {
		return nil, fmt.Errorf("%s is not a report from mien bench --json", path)
	}
	if !slices.ContainsFunc(r.Cases, func(c *Case) bool { return c.costs() != nil }) {
		return nil, fmt.Errorf("%s has no case with the CPU time for each frame in %d runs or more", path, LeastRuns)
	}
	return &r, nil
}

// Compare holds each case against its namesake in a baseline. One that takes over tolerance percent more
// CPU time for each frame is a failure. So is one that cannot be compared, or a gate would pass unseen.
func (r *Report) Compare(baseline *Report, tolerance float64) {
	r.noteDifferences(baseline)
	for _, c := range r.Cases {
		i := slices.IndexFunc(baseline.Cases, func(old *Case) bool { return old.Name == c.Name })
		if i < 0 || baseline.Cases[i].costs() == nil || c.costs() == nil {
			r.fail(c, "the baseline has no such case, or one side analysed no frames")
			continue
		}
		c.Change = change(baseline.Cases[i].costs(), c.costs(), tolerance)
		switch c.Change.Verdict {
		case Slower:
			r.fail(c, fmt.Sprintf("a frame takes %.0f%% more CPU time than in the baseline, and --tolerance allows %g%%",
				c.Change.Percent, tolerance))
		case Unclear:
			r.Notes = append(r.Notes, c.Name+": the machine is too busy to tell. Give more --runs, or use a quieter one.")
		}
	}
}

func (r *Report) fail(c *Case, why string) { r.Failures = append(r.Failures, c.Name+": "+why) }

// noteDifferences lists all that differs from a baseline, apart from the build.
func (r *Report) noteDifferences(baseline *Report) {
	now, then := r.conditions(), baseline.conditions()
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if old, known := then[name]; known && old != now[name] {
			r.Notes = append(r.Notes, fmt.Sprintf("The baseline had %s %q, and this has %q.", name, old, now[name]))
		}
	}
}

func (r *Report) conditions() map[string]string {
	h := r.Hardware
	all := map[string]string{"the machine": fmt.Sprintf("%d cores of %s (%s)", h.Cores, h.CPU, h.Vectors)}
	maps.Copy(all, r.Settings)
	for job, model := range r.Models {
		all["the model for "+job] = model
	}
	return all
}
