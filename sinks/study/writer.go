package study

import (
	"io"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"mien/codecs/sheet"
	"mien/sinks/format"
)

// writer takes a table cell by cell. Its first row declares the columns. An empty text and NaN are null.
type writer struct {
	to     io.Writer
	format format.Format

	fields  []arrow.Field
	columns []array.Builder
	// carried has the places of the columns that come from the user's sheets.
	carried []int
	// next is the place of the next cell, and rows counts those that wait.
	next, rows int
	encoder    *format.Writer
	schema     *arrow.Schema
	err        error
}

func (w *writer) column(name string, kind arrow.DataType) array.Builder {
	if w.next == len(w.columns) {
		w.fields = append(w.fields, arrow.Field{Name: name, Type: kind, Nullable: true})
		w.columns = append(w.columns, array.NewBuilder(memory.DefaultAllocator, kind))
	}
	w.next++
	return w.columns[w.next-1]
}

func (w *writer) text(name, value string) {
	if column := w.column(name, arrow.BinaryTypes.String); value == "" {
		column.AppendNull()
	} else {
		column.(*array.StringBuilder).Append(value)
	}
}

// carry is text for a column of the user's sheets.
func (w *writer) carry(header, value string) {
	if w.next == len(w.columns) {
		w.carried = append(w.carried, w.next)
	}
	w.text(header, value)
}

// number rounds to six decimals, which is finer than anything here is measured.
func (w *writer) number(name string, value float64) {
	if column := w.column(name, arrow.PrimitiveTypes.Float64); math.IsNaN(value) {
		column.AppendNull()
	} else {
		column.(*array.Float64Builder).Append(onGrid(value) + 0) // The sum turns -0 into 0.
	}
}

func (w *writer) count(name string, value float64) {
	if column := w.column(name, arrow.PrimitiveTypes.Int64); math.IsNaN(value) {
		column.AppendNull()
	} else {
		column.(*array.Int64Builder).Append(int64(value))
	}
}

func (w *writer) endRow() {
	const recordRows = 8192
	w.next = 0
	if w.rows++; w.rows == recordRows {
		w.flush()
	}
}

// start writes the header. A carried column that has the name of another gets sheet_ before it.
func (w *writer) start() {
	for _, place := range slices.Backward(w.carried) {
		field := &w.fields[place]
		twins := func() (n int) {
			for _, other := range w.fields {
				if sheet.Key(other.Name) == sheet.Key(field.Name) {
					n++
				}
			}
			return n - 1
		}
		for twins() > 0 {
			field.Name = "sheet_" + field.Name
		}
	}
	w.schema = arrow.NewSchema(w.fields, nil)
	w.encoder, w.err = w.format.NewWriter(w.to, w.schema, false)
}

func (w *writer) flush() {
	if w.schema == nil {
		w.start()
	}
	var arrays []arrow.Array
	for _, column := range w.columns {
		arrays = append(arrays, column.NewArray())
	}
	if w.err == nil && w.rows > 0 {
		w.err = w.encoder.Write(array.NewRecord(w.schema, arrays, int64(w.rows)))
	}
	w.rows = 0
}

// close ends the table, and returns the first error in writing it.
func (w *writer) close() error {
	if w.flush(); w.err != nil {
		return w.err
	}
	return w.encoder.Close()
}
