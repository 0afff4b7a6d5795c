package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// print writes the tables in Markdown.
func (s settings) print(out io.Writer, results []result) {
	fmt.Fprint(out, "\nOne caller: ms for a batch, and samples a second.\n\n")
	header(out, []string{"network", "runs on", "differs by"}, "batch of %s", s.batches)
	for _, r := range results {
		row(out, slices.Concat([]string{r.name, "one core", ""}, s.cells(map[int]float64{1: r.core})))
		s.timingsRow(out, "webgpu", r.webgpu)
		s.timingsRow(out, "PyTorch", r.torch)
	}

	fmt.Fprint(out, "\nMany callers on webgpu, each with one sample at a time: ms for a caller, samples a second,\n"+
		"and the mean batch with the share of it that is not padding.\n\n")
	header(out, []string{"network"}, "%s callers", s.callers)
	for _, r := range results {
		cells := []string{r.name}
		for _, callers := range s.callers {
			cells = append(cells, r.crowds[callers].String())
		}
		row(out, cells)
	}
}

func (c crowd) String() string {
	b := c.batches
	if b.Runs == 0 {
		return ""
	}
	return fmt.Sprintf("%s; %.0f, %.0f%%", speed(c.seconds, c.rate), b.Samples/b.Runs, 100*b.Samples/b.Places)
}

func (s settings) timingsRow(out io.Writer, runtime string, t timings) {
	if t.seconds != nil {
		row(out, slices.Concat([]string{"", runtime, fmt.Sprintf("%.0e", t.difference)}, s.cells(t.seconds)))
	}
}

// cells has one for each size of batch, which is empty if that size was not timed.
func (s settings) cells(seconds map[int]float64) []string {
	cells := make([]string, len(s.batches))
	for i, size := range s.batches {
		if each, timed := seconds[size]; timed {
			cells[i] = speed(each, float64(size)/each)
		}
	}
	return cells
}

// speed writes a time in ms, and a rate to three figures.
func speed(seconds, rate float64) string {
	unit := math.Pow(10, max(0, math.Floor(math.Log10(rate))-2))
	return fmt.Sprintf("%.2f (%s)", 1000*seconds, humanize.Commaf(unit*math.Round(rate/unit)))
}

func header(out io.Writer, cells []string, format string, numbers []int) {
	for _, n := range numbers {
		cells = append(cells, fmt.Sprintf(format, humanize.Comma(int64(n))))
	}
	row(out, cells)
	row(out, slices.Repeat([]string{"---"}, len(cells)))
}

func row(out io.Writer, cells []string) { fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | ")) }
