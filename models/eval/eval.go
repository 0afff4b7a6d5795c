// Package eval scores a model on labelled faces.
package eval

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"mien/models/dataset"
	"mien/models/expression"
)

// Confusion counts faces by their label and the model's answer.
type Confusion struct {
	Labels []string
	// Counts is indexed by label, then answer.
	Counts [][]int
}

// NewConfusion returns a matrix of zeros.
func NewConfusion(labels []string) Confusion {
	c := Confusion{Labels: labels}
	for range labels {
		c.Counts = append(c.Counts, make([]int, len(labels)))
	}
	return c
}

// Score runs the model on a single crop of each sample of a set. The set may lack some of the
// model's labels, and have them in another order.
func Score(model *expression.Model, set *dataset.Set, samples []dataset.Sample) (Confusion, error) {
	c := NewConfusion(model.Labels)
	unknown := func(label string) bool { return !slices.Contains(model.Labels, label) }
	if slices.ContainsFunc(set.Labels, unknown) || model.Size != set.Size {
		return c, fmt.Errorf("the model tells %v on %d pixels, but %s has %v on %d", model.Labels, model.Size, set.Name, set.Labels, set.Size)
	}
	for _, sample := range samples {
		answer, err := model.Read(sample.Face)
		if err != nil {
			return c, err
		}
		c.Counts[slices.Index(c.Labels, set.Labels[sample.Label()])][answer.Top()]++
	}
	return c, nil
}

// Accuracy returns the share of right answers, and the number of faces.
func (c Confusion) Accuracy() (share float64, n int) {
	right := 0
	for i := range c.Labels {
		hits, labelled, _ := c.class(i)
		right, n = right+hits, n+labelled
	}
	return float64(right) / float64(n), n
}

func (c Confusion) class(i int) (hits, labelled, answered int) {
	for j := range c.Labels {
		labelled += c.Counts[i][j]
		answered += c.Counts[j][i]
	}
	return c.Counts[i][i], labelled, answered
}

// String gives the accuracy, each class's precision, recall and F1, and the matrix.
func (c Confusion) String() string {
	var text strings.Builder
	share, n := c.Accuracy()
	fmt.Fprintf(&text, "accuracy %.2f%%, N = %d\n\n", 100*share, n)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "label\tN\tprecision\trecall\tF1\t")
	for i, label := range c.Labels {
		hits, labelled, answered := c.class(i)
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t\n", label, labelled,
			percent(hits, answered), percent(hits, labelled), percent(2*hits, labelled+answered))
	}
	fmt.Fprintf(table, "\nlabel ↓ answer →\t%s\t\n", strings.Join(c.Labels, "\t"))
	for i, label := range c.Labels {
		fmt.Fprintf(table, "%s\t", label)
		for _, count := range c.Counts[i] {
			fmt.Fprintf(table, "%d\t", count)
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush() // A Builder does not fail.
	return text.String()
}

func percent(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole))
}
