// Package format writes and reads the files that tables are stored in.
package format

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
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

// codec is how a format is written and read. read need only give the schema's columns, in any order.
type codec struct {
	write   func(w *output, schema *arrow.Schema) (encoder, error)
	columns func(file *os.File) ([]string, error)
	read    func(file *os.File, schema *arrow.Schema, each func(arrow.Record) error) error
}

type encoder interface {
	Write(arrow.Record) error
	Close() error
}

var codecs = map[Format]codec{
	Arrow:   {writeArrow, arrowColumns, readArrow},
	Parquet: {writeParquet, parquetColumns, readParquet},
	CSV:     {writeCSV, csvColumns, readCSV},
	JSONL:   {writeJSONL, jsonColumns, readJSONL},
}

// Known reports whether f is one of the formats.
func (f Format) Known() bool { return codecs[f].write != nil }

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
	o := &output{buffer: bufio.NewWriterSize(w, 256<<10), piped: piped}
	e, err := codecs[f].write(o, schema)
	return &Writer{e, o}, err
}

// Write passes a record on at once.
func (w *Writer) Write(record arrow.Record) error {
	return errors.Join(w.encoder.Write(record), w.output.buffer.Flush())
}

// Close ends the table, and leaves open what it was written to.
func (w *Writer) Close() error { return errors.Join(w.encoder.Close(), w.output.buffer.Flush()) }

// Columns returns the names of a file's columns. An empty JSON Lines file has none.
func (f Format) Columns(path string) (names []string, err error) {
	err = within(path, func(file *os.File) (err error) {
		names, err = codecs[f].columns(file)
		return err
	})
	return names, err
}

// Read calls each with a file's records, cut down to the columns of a schema. A record is valid
// only during its call.
func (f Format) Read(path string, schema *arrow.Schema, each func(arrow.Record) error) (err error) {
	var stopped error
	err = within(path, func(file *os.File) error {
		return codecs[f].read(file, schema, func(record arrow.Record) error {
			columns := make([]arrow.Array, schema.NumFields())
			for i, field := range schema.Fields() {
				at := record.Schema().FieldIndices(field.Name)
				if len(at) != 1 {
					return fmt.Errorf("it lacks the column %s", field.Name)
				}
				columns[i] = record.Column(at[0])
			}
			chosen := array.NewRecord(schema, columns, record.NumRows())
			defer chosen.Release()
			stopped = each(chosen)
			return stopped
		})
	})
	if stopped != nil {
		return stopped
	}
	return err
}

// within opens a file for read, whose error then names it. Arrow's readers panic on damage.
func within(path string, read func(*os.File) error) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = fmt.Errorf("%s cannot be read: %w", path, err)
		}
	}()
	return read(file)
}

func names(schema *arrow.Schema) (all []string) {
	for _, field := range schema.Fields() {
		all = append(all, field.Name)
	}
	return all
}
