// Package bench measures Mien: on files, under the load of simulated cameras, and model by model. No
// row of a measurement reaches a topology's own sinks.
package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"
)

// Report is what a benchmark found.
type Report struct {
	Version  string   `json:"version"`
	Hardware Hardware `json:"hardware"`
	// Models names the networks, by what they do.
	Models map[string]string `json:"models"`
	// Settings has each flag, as --runs, and each key of the topology that bears on speed, as stages.infer.batch.
	Settings map[string]string `json:"settings"`
	Cases    []*Case           `json:"cases"`
	// Notes tell how to read the figures. Failures are the limits that were broken.
	Notes    []string `json:"notes,omitempty"`
	Failures []string `json:"failures,omitempty"`
}

// Hardware is that of the process that made a report.
type Hardware struct {
	CPU     string `json:"cpu"`
	Vectors string `json:"vectors"`
	Cores   int    `json:"cores"`
	// Memory is in GB.
	Memory float64 `json:"memory"`
	Kernel string  `json:"kernel"`
	// Device is the one that ran the expression model.
	Device string `json:"device"`
}

// Case is one thing that was measured.
type Case struct {
	Name    string    `json:"name"`
	Figures []*Figure `json:"figures"`
	// Bottleneck names the stage that took the most time when the load was too high.
	Bottleneck string `json:"bottleneck,omitempty"`
	// Timeline is a soak's.
	Timeline []Moment `json:"timeline,omitempty"`
	// Change is that of the CPU time for each frame, from a baseline.
	Change *Change `json:"change,omitempty"`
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

func (r *Report) newCase(format string, values ...any) *Case {
	r.Cases = append(r.Cases, &Case{Name: fmt.Sprintf(format, values...)})
	return r.Cases[len(r.Cases)-1]
}

// add records a figure's value in one more run, unless it has none.
func (c *Case) add(name, unit string, value float64) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	f := c.find(func(f *Figure) bool { return f.Name == name })
	if f == nil {
		f = &Figure{Name: name, Unit: unit}
		c.Figures = append(c.Figures, f)
	}
	f.Runs = append(f.Runs, value)
	f.Median = quantile(f.Runs, 0.5)
	f.Min = slices.Min(f.Runs)
	f.Max = slices.Max(f.Runs)
}

// find returns the first figure that matches, or nil.
func (c *Case) find(matches func(*Figure) bool) *Figure {
	if i := slices.IndexFunc(c.Figures, matches); i >= 0 {
		return c.Figures[i]
	}
	return nil
}

// median returns that of the figure with this name, or NaN if there is none.
func (c *Case) median(name string) float64 {
	if f := c.find(func(f *Figure) bool { return f.Name == name }); f != nil {
		return f.Median
	}
	return math.NaN()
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
		if c.Change != nil {
			fmt.Fprintf(table, "  against the baseline\t%s\n", c.Change)
		}
		writeTimeline(table, c.Timeline)
	}
	for _, note := range r.Notes {
		fmt.Fprintf(table, "\n%s\n", strings.ToValidUTF8(note, "?"))
	}
	return table.Flush()
}
