// Package bench measures Mien: on files, under the load of simulated cameras, and model by model. No
// row of a measurement reaches a topology's own sinks.
package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/klauspost/cpuid/v2"
	"gonum.org/v1/gonum/stat"

	"mien/codecs"
)

// Report is what a benchmark found.
type Report struct {
	Version  string   `json:"version"`
	Hardware Hardware `json:"hardware"`
	Cases    []*Case  `json:"cases"`
}

// Hardware is that of the process that made a report.
type Hardware struct {
	CPU     string `json:"cpu"`
	Vectors string `json:"vectors"`
	Cores   int    `json:"cores"`
	// Device is the one that ran the expression model.
	Device string `json:"device"`
}

// Case is one thing that was measured.
type Case struct {
	Name    string    `json:"name"`
	Figures []*Figure `json:"figures"`
	// Bottleneck names the stage that took the most time when the load was too high.
	Bottleneck string `json:"bottleneck,omitempty"`
}

// Figure is a value in each run.
type Figure struct {
	Name   string    `json:"name"`
	Unit   string    `json:"unit"`
	Median float64   `json:"median"`
	Min    float64   `json:"min"`
	Max    float64   `json:"max"`
	Runs   []float64 `json:"runs"`
}

// NewReport returns one with no case.
func NewReport(device string) *Report {
	vectors := "no AVX2"
	if cpuid.CPU.Has(cpuid.AVX512F) {
		vectors = "AVX-512"
	} else if cpuid.CPU.Has(cpuid.AVX2) {
		vectors = "AVX2"
	}
	return &Report{Version: codecs.Release(), Hardware: Hardware{cpuid.CPU.BrandName, vectors, runtime.GOMAXPROCS(0), device}}
}

func (r *Report) newCase(format string, values ...any) *Case {
	r.Cases = append(r.Cases, &Case{Name: fmt.Sprintf(format, values...)})
	return r.Cases[len(r.Cases)-1]
}

// add records a figure's value in one more run, unless it has none.
func (c *Case) add(name, unit string, value float64) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	i := slices.IndexFunc(c.Figures, func(f *Figure) bool { return f.Name == name })
	if i < 0 {
		i, c.Figures = len(c.Figures), append(c.Figures, &Figure{Name: name, Unit: unit})
	}
	f := c.Figures[i]
	f.Runs = append(f.Runs, value)
	f.Median, f.Min, f.Max = quantile(f.Runs, 0.5), slices.Min(f.Runs), slices.Max(f.Runs)
}

// quantile is NaN where there are no values.
func quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return stat.Quantile(share, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

// WriteJSON writes the report for machines.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// WriteTable writes the report for people: each figure's median, and its range over the runs.
func (r *Report) WriteTable(w io.Writer) error {
	number := func(v float64) string {
		return fmt.Sprintf("%.*f", min(max(2-int(math.Floor(math.Log10(math.Abs(v)+1e-9))), 0), 2), v)
	}
	h, table := r.Hardware, tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Mien %s on %d cores of %s (%s), device %s\n", r.Version, h.Cores, h.CPU, h.Vectors, h.Device)
	for _, c := range r.Cases {
		fmt.Fprintf(table, "\n%s\n", strings.ToValidUTF8(c.Name, "?"))
		for _, f := range c.Figures {
			if fmt.Fprintf(table, "  %s\t%s %s", f.Name, number(f.Median), f.Unit); len(f.Runs) > 1 {
				fmt.Fprintf(table, "\t%s to %s in %d runs", number(f.Min), number(f.Max), len(f.Runs))
			}
			fmt.Fprintln(table)
		}
		if c.Bottleneck != "" {
			fmt.Fprintf(table, "  bottleneck\t%s\n", c.Bottleneck)
		}
	}
	return table.Flush()
}
