package study

import (
	"cmp"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"mien/sinks/format"
)

// cell is a value with the name of its column: a string, a count, or a float64 that is NaN for null.
type cell struct {
	name  string
	value any
}

func (s *Study) row(p *participant, t trial) []cell {
	seconds, means := p.means(t.onset, t.offset)
	cells := []cell{{"participant", p.name}, {"stream", p.recording.name}}
	if s.Events != "" {
		cells = append(cells, cell{"stimulus", t.stimulus})
	}
	cells = append(cells, cell{"onset", t.onset}, cell{"offset", t.offset}, cell{"usable", seconds / (t.offset - t.onset)})
	for i, name := range s.measures {
		cells = append(cells, cell{name, means[i]})
	}
	if s.Events != "" {
		before, baseline := p.means(t.onset-s.Baseline, t.onset)
		cells = append(cells, cell{"baseline_usable", before / s.Baseline})
		for i, name := range s.measures {
			cells = append(cells, cell{name + "_change", means[i] - baseline[i]})
		}
	}
	counts := map[string]int64{}
	for _, e := range p.episodes {
		if e.start >= t.onset && e.start < t.offset {
			counts["episodes"]++
			counts["episodes_"+e.label]++
		}
	}
	for _, label := range append([]string{""}, s.labels...) {
		if name := strings.TrimSuffix("episodes_"+label, "_"); label != "neutral" {
			cells = append(cells, cell{name, count{counts[name], seconds > 0}})
		}
	}
	return cells
}

// count is null where there was no face to count in.
type count struct {
	n     int64
	known bool
}

// Write writes the table.
func (s *Study) Write(w io.Writer, f format.Format) error {
	var rows [][]cell
	for _, p := range s.everyone {
		for _, t := range p.trials {
			rows = append(rows, s.row(p, t))
		}
	}
	if len(rows) == 0 {
		return errors.New("the folder holds no frames")
	}
	var fields []arrow.Field
	var columns []arrow.Array
	for i, first := range rows[0] {
		columns = append(columns, column(rows, i))
		fields = append(fields, arrow.Field{Name: first.name, Type: columns[i].DataType(), Nullable: true})
	}
	schema := arrow.NewSchema(fields, nil)
	writer, err := f.NewWriter(w, schema, false)
	if err != nil {
		return err
	}
	return cmp.Or(writer.Write(array.NewRecord(schema, columns, int64(len(rows)))), writer.Close())
}

// column rounds to six decimals, which is finer than anything here is measured.
func column(rows [][]cell, i int) arrow.Array {
	texts, counts, numbers := array.NewStringBuilder(memory.DefaultAllocator), array.NewInt64Builder(memory.DefaultAllocator), array.NewFloat64Builder(memory.DefaultAllocator)
	var used array.Builder
	for _, row := range rows {
		switch v := row[i].value.(type) {
		case string:
			texts.Append(v)
			used = texts
		case count:
			counts.AppendValues([]int64{v.n}, []bool{v.known})
			used = counts
		case float64:
			numbers.AppendValues([]float64{math.Round(v*1e6) / 1e6}, []bool{!math.IsNaN(v)})
			used = numbers
		}
	}
	return used.NewArray()
}
