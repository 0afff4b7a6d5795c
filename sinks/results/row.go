package results

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"mien/codecs"
)

// Row is valid during the call that it is passed to, and so are its texts and lists. Null reads as zero.
type Row struct {
	columns []arrow.Array
	n       int
}

// Known reports whether column i is not null.
func (r Row) Known(i int) bool { return r.columns[i].IsValid(r.n) }

// Text returns a string.
func (r Row) Text(i int) string { return r.columns[i].(*array.String).Value(r.n) }

// Flag returns a boolean.
func (r Row) Flag(i int) bool { return r.Known(i) && r.columns[i].(*array.Boolean).Value(r.n) }

// Int returns an integer, or a time in microseconds.
func (r Row) Int(i int) int64 {
	if !r.Known(i) {
		return 0
	} else if times, ok := r.columns[i].(*array.Timestamp); ok {
		return int64(times.Value(r.n))
	}
	return r.columns[i].(*array.Int64).Value(r.n)
}

// Float returns a float of either size.
func (r Row) Float(i int) float64 {
	if !r.Known(i) {
		return 0
	} else if singles, ok := r.columns[i].(*array.Float32); ok {
		return float64(singles.Value(r.n))
	}
	return r.columns[i].(*array.Float64).Value(r.n)
}

// Box returns columns i to i+3 as x, y, w and h.
func (r Row) Box(i int) codecs.Box {
	return codecs.Box{X: r.Float(i), Y: r.Float(i + 1), W: r.Float(i + 2), H: r.Float(i + 3)}
}

// List returns a list of floats.
func (r Row) List(i int) []float32 {
	if !r.Known(i) {
		return nil
	}
	lists := r.columns[i].(*array.List)
	from, to := lists.ValueOffsets(r.n)
	return lists.ListValues().(*array.Float32).Float32Values()[from:to]
}
