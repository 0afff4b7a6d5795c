package eval

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"
)

// Confusion counts faces by their label and the model's answer.
type Confusion struct {
	Labels []string
	// Counts is indexed by label, then answer.
	Counts [][]int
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

// Interval returns the 95% Wilson interval of the accuracy.
func (c Confusion) Interval() (low, high float64) {
	const z = 1.96
	p, count := c.Accuracy()
	n := float64(count)
	centre, reach := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return (centre - reach) / (1 + z*z/n), (centre + reach) / (1 + z*z/n)
}

// MeanRecall is the mean over the classes that have faces.
func (c Confusion) MeanRecall() float64 {
	var recalls []float64
	for i := range c.Labels {
		if hits, labelled, _ := c.class(i); labelled > 0 {
			recalls = append(recalls, float64(hits)/float64(labelled))
		}
	}
	return stat.Mean(recalls, nil)
}

// Class returns the number of faces with label i, and its precision, recall and F1 as text.
func (c Confusion) Class(i int) []string {
	hits, labelled, answered := c.class(i)
	return []string{fmt.Sprint(labelled), percent(hits, answered), percent(hits, labelled), percent(2*hits, labelled+answered)}
}

// String gives each class's figures, and the matrix.
func (c Confusion) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "label\tN\tprecision\trecall\tF1\t")
	for i, label := range c.Labels {
		fmt.Fprintf(table, "%s\t%s\t\n", label, strings.Join(c.Class(i), "\t"))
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
