package study

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"mien/codecs/sheet"
	"mien/sinks/format"
)

// Estimate is a mean over N participants, with its 95% confidence interval by Student's t. What N is too small
// to tell is NaN.
type Estimate struct {
	N                   int
	Mean, SD, Low, High float64
}

// group is the trials that agree in the design's By.
type group struct {
	// cells has their values for By.
	cells []string
	// members has each participant's trials. The same name in two recordings is one participant.
	members [][]shown
}

type shown struct {
	trial
	to *participant
}

func (s *Study) by() []string {
	if len(s.By) == 0 && s.hasEvents() {
		return []string{"stimulus"}
	}
	return s.By
}

// groups returns them in the order of their first trials. Case and spaces do not set two values apart.
func (s *Study) groups() (all []*group) {
	groups, members := map[string]*group{}, map[[2]string]int{}
	for _, p := range s.everyone {
		for _, t := range p.trials {
			var cells []string
			for _, header := range s.by() {
				if key := sheet.Key(header); key == "stimulus" {
					cells = append(cells, t.stimulus)
				} else {
					cells = append(cells, cmp.Or(t.extras[key], p.extras[key]))
				}
			}
			key := sheet.Key(strings.Join(cells, "\x00"))
			if groups[key] == nil {
				groups[key] = &group{cells: cells}
				all = append(all, groups[key])
			}
			g, member := groups[key], [2]string{key, sheet.Key(p.name)}
			if _, known := members[member]; !known {
				members[member] = len(g.members)
				g.members = append(g.members, nil)
			}
			g.members[members[member]] = append(g.members[members[member]], shown{t, p})
		}
	}
	return all
}

// estimates averages each participant's trials, and then the participants. valuesOf gives a trial's numbers,
// of which any may be NaN or absent from the end.
func (g *group) estimates(valuesOf func(shown) []float64) (all []Estimate) {
	var means [][]float64
	for _, trials := range g.members {
		var sums, counts []float64
		for _, t := range trials {
			for i, v := range valuesOf(t) {
				if i == len(sums) {
					sums, counts = append(sums, 0), append(counts, 0)
				}
				if !math.IsNaN(v) {
					sums[i] += v
					counts[i]++
				}
			}
		}
		for i, sum := range sums {
			if i == len(means) {
				means = append(means, nil)
			}
			if counts[i] > 0 {
				means[i] = append(means[i], sum/counts[i])
			}
		}
	}
	quantiles := map[int]float64{}
	for _, values := range means {
		n := len(values)
		e := Estimate{N: n, Mean: stat.Mean(values, nil), SD: math.NaN(), Low: math.NaN(), High: math.NaN()}
		if n > 1 {
			if quantiles[n] == 0 {
				quantiles[n] = distuv.StudentsT{Sigma: 1, Nu: float64(n - 1)}.Quantile(0.975)
			}
			e.SD = stat.StdDev(values, nil)
			margin := quantiles[n] * stat.StdErr(e.SD, float64(n))
			e.Low, e.High = e.Mean-margin, e.Mean+margin
		}
		all = append(all, e)
	}
	return all
}

// WriteGroup writes a row for each group and each number of the trials' table.
func (s *Study) WriteGroup(to io.Writer, f format.Format) error {
	w := &writer{to: to, format: f}
	for _, g := range s.groups() {
		var names []string
		estimates := g.estimates(func(t shown) (values []float64) {
			names = names[:0]
			s.eachScore(t.to, t.trial, func(name string, value float64, _ bool) {
				names = append(names, name)
				values = append(values, value)
			})
			return values
		})
		for i, e := range estimates {
			s.writeCells(w, g.cells)
			writeEstimate(w, names[i], e)
		}
	}
	return w.close()
}

func (s *Study) writeCells(w *writer, cells []string) {
	for i, header := range s.by() {
		w.carry(header, cells[i])
	}
}

// writeEstimate ends a row.
func writeEstimate(w *writer, measure string, e Estimate) {
	w.text("measure", measure)
	w.count("n", float64(e.N))
	w.number("mean", e.Mean)
	w.number("sd", e.SD)
	w.number("low", e.Low)
	w.number("high", e.High)
	w.endRow()
}

// Curve is a group's mean time course.
type Curve struct {
	Name string
	// Starts has the seconds from the onset at which each bin starts. They are negative in the baseline.
	Starts []float64
	Bin    float64
	// Measures has an estimate for each bin, by the name of the measure.
	Measures map[string][]Estimate

	cells []string
}

// Curves returns each group's. The design must have asked for Courses.
func (s *Study) Curves() (curves []Curve) {
	names := s.measures.names
	for _, g := range s.groups() {
		c := Curve{Name: strings.Join(g.cells, ", "), Bin: s.Bin, Measures: map[string][]Estimate{}, cells: g.cells}
		estimates := g.estimates(func(t shown) (values []float64) {
			for i, b := range s.binsOf(t.trial) {
				if i == len(c.Starts) {
					c.Starts = append(c.Starts, onGrid(b.from-t.onset))
				}
				tally := t.to.between(b.from, b.to, s.measures)
				for measure := range names {
					values = append(values, tally.mean(measure))
				}
			}
			return values
		})
		for ofBin := range slices.Chunk(estimates, len(names)) {
			for i, e := range ofBin {
				c.Measures[names[i]] = append(c.Measures[names[i]], e)
			}
		}
		curves = append(curves, c)
	}
	return curves
}

// WriteCurves writes a row for each group, bin and measure. The design must have asked for Courses.
func (s *Study) WriteCurves(to io.Writer, f format.Format) error {
	w := &writer{to: to, format: f}
	for _, c := range s.Curves() {
		for i, start := range c.Starts {
			for _, name := range s.measures.names {
				s.writeCells(w, c.cells)
				w.number("time", start)
				writeEstimate(w, name, c.Measures[name][i])
			}
		}
	}
	return w.close()
}
