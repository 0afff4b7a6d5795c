// Package format writes and reads the files that tables are stored in.
package format

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/apache/arrow/go/v15/arrow"
)

// Format is a kind of file. Its name is also its extension.
type Format string

// The formats.
const (
	Arrow   Format = "arrow"
	Parquet Format = "parquet"
	CSV     Format = "csv"
	JSONL   Format = "jsonl"
)

// codec is how a format is written and read. read need only give those of the schema's columns that the
// file has, in any order.
type codec struct {
	write   func(w *output, schema *arrow.Schema) (encoder, error)
	columns func(file *os.File) ([]string, error)
	read    func(file *os.File, schema *arrow.Schema, each func(arrow.Record) error) error
	filter  func(file *os.File, to *filter) error
}

type encoder interface {
	Write(arrow.Record) error
	Close() error
}

var codecs = map[Format]codec{
	Arrow:   {writeArrow, arrowColumns, readArrow, filterArrow},
	Parquet: {writeParquet, parquetColumns, readParquet, filterParquet},
	CSV:     {writeCSV, csvColumns, readCSV, filterCSV},
	JSONL:   {writeJSONL, jsonColumns, readJSONL, filterJSONL},
}

// Known reports whether f is one of the formats.
func (f Format) Known() bool { return codecs[f].write != nil }

const bufferBytes = 256 << 10

// output keeps its errors for Flush, because the Parquet writer panics on some and drops others.
type output struct {
	buffer *bufio.Writer
	at     int64
	// piped is set if the reader will take the bytes as they come.
	piped bool
}

func (o *output) Write(p []byte) (int, error) {
	_, _ = o.buffer.Write(p)
	o.at += int64(len(p))
	return len(p), nil
}

// Seek only tells the place, which is all that Arrow's file writer asks.
func (o *output) Seek(int64, int) (int64, error) { return o.at, nil }

// Writer writes a table's records.
type Writer struct {
	encoder encoder
	output  *output
}

// NewWriter starts a table. With piped set, Arrow is written as a stream and not as a file.
func (f Format) NewWriter(w io.Writer, schema *arrow.Schema, piped bool) (*Writer, error) {
	o := &output{buffer: bufio.NewWriterSize(w, bufferBytes), piped: piped}
	e, err := codecs[f].write(o, schema)
	return &Writer{e, o}, err
}

// Write passes a record on at once.
func (w *Writer) Write(record arrow.Record) error {
	return errors.Join(w.encoder.Write(record), w.output.buffer.Flush())
}

// Close ends the table, and leaves open what it was written to.
func (w *Writer) Close() error { return errors.Join(w.encoder.Close(), w.output.buffer.Flush()) }

func names(schema *arrow.Schema) (all []string) {
	for _, field := range schema.Fields() {
		all = append(all, field.Name)
	}
	return all
}
