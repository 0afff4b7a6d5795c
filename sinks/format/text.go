package format

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// batchRows is the length of the records that are read from a format that has none of its own.
const batchRows = 8192

var errCutShort = errors.New("its last line is cut short")

// lines is a format with a line of text for each row.
type lines struct {
	w *output
	// before has what comes before each cell, and end follows the last.
	before    []string
	end, null string
	// text appends a string. timeQuote stands around a time, and listQuote around a list.
	text                 func(line []byte, value string) []byte
	timeQuote, listQuote string
}

func (l *lines) Write(record arrow.Record) error {
	var line []byte
	for row := range int(record.NumRows()) {
		line = line[:0]
		for i, column := range record.Columns() {
			line = l.cell(append(line, l.before[i]...), column, row)
		}
		if _, err := l.w.Write(append(line, l.end...)); err != nil {
			return err
		}
	}
	return nil
}

func (l *lines) Close() error { return nil }

func (l *lines) cell(line []byte, column arrow.Array, row int) []byte {
	if column.IsNull(row) {
		return append(line, l.null...)
	}
	switch c := column.(type) {
	case *array.Float32:
		return l.number(line, float64(c.Value(row)), 32)
	case *array.Float64:
		return l.number(line, c.Value(row), 64)
	case *array.Int64:
		return strconv.AppendInt(line, c.Value(row), 10)
	case *array.Boolean:
		return strconv.AppendBool(line, c.Value(row))
	case *array.Timestamp:
		return append(time.UnixMicro(int64(c.Value(row))).UTC().AppendFormat(append(line, l.timeQuote...), "2006-01-02T15:04:05.000000Z"), l.timeQuote...)
	case *array.List:
		from, to := c.ValueOffsets(row)
		line = append(append(line, l.listQuote...), '[')
		for i, v := range c.ListValues().(*array.Float32).Float32Values()[from:to] {
			if i > 0 {
				line = append(line, ',')
			}
			line = l.number(line, float64(v), 32)
		}
		return append(append(line, ']'), l.listQuote...)
	}
	return l.text(line, column.(*array.String).Value(row))
}

// number appends the fewest digits that give the value back. A whole one gets ".0", or a reader could
// take its column for integers.
func (l *lines) number(line []byte, v float64, bits int) []byte {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return append(line, l.null...)
	}
	start := len(line)
	if line = strconv.AppendFloat(line, v, 'g', -1, bits); !slices.ContainsFunc(line[start:], func(c byte) bool { return c == '.' || c == 'e' }) {
		line = append(line, ".0"...)
	}
	return line
}

func jsonText(line []byte, value string) []byte {
	quoted, _ := json.Marshal(value) // Strings always encode.
	return append(line, quoted...)
}

// readText gathers records from next, which appends a row until it returns io.EOF.
func readText(schema *arrow.Schema, each func(arrow.Record) error, next func(*array.RecordBuilder) error) error {
	b := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for {
		err := next(b)
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return err
		}
		if rows := b.Field(0).Len(); rows == batchRows || ended && rows > 0 {
			if err := each(b.NewRecord()); err != nil {
				return err
			}
		}
		if ended {
			return nil
		}
	}
}

// appendText appends the value that a cell's text stands for. No text is null.
func appendText(b array.Builder, text string) error {
	if strings, ok := b.(*array.StringBuilder); text == "" {
		b.AppendNull()
	} else if ok { // AppendValueFromString would take "(null)" for null.
		strings.Append(text)
	} else {
		return b.AppendValueFromString(text)
	}
	return nil
}
