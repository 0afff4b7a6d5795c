package format

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// streamColumn is in every table.
const streamColumn = "stream"

var errNoStream = errors.New("it lacks the column " + streamColumn)

// Counts are the rows that Filter kept and dropped.
type Counts struct{ Kept, Dropped int64 }

// filter is a copy in progress.
type filter struct {
	Counts
	output *output
	keep   func(stream string) bool
	// encoder is that of a format with a footer, once the schema is known.
	encoder encoder
}

// Filter copies the file at path to w, with only the rows of the streams to keep. The file's own
// columns, metadata and values are unchanged. After ErrDamaged, if any rows were kept, w holds a whole
// file of those that came before the damage.
func (f Format) Filter(path string, w io.Writer, keep func(stream string) bool) (Counts, error) {
	copied := &filter{output: &output{buffer: bufio.NewWriterSize(w, bufferBytes)}, keep: keep}
	readErr := within(path, func(file *os.File) error { return codecs[f].filter(file, copied) })
	var closeErr error
	if copied.encoder != nil {
		closeErr = copied.encoder.Close()
	}
	if err := errors.Join(closeErr, copied.output.buffer.Flush()); err != nil {
		return copied.Counts, err
	}
	return copied.Counts, readErr
}

// line copies a row of a text format, byte for byte.
func (f *filter) line(stream string, text []byte) error {
	if !f.keep(stream) {
		f.Dropped++
		return nil
	}
	f.Kept++
	_, err := f.output.Write(text)
	return err
}

// record copies rows of a binary format.
func (f *filter) record(record arrow.Record) error {
	at := record.Schema().FieldIndices(streamColumn)
	if at == nil {
		return errNoStream
	}
	streams := record.Column(at[0]).(*array.String)
	var kept int64
	err := Select(record, func(row int) bool { return f.keep(streams.Value(row)) }, func(chosen arrow.Record) error {
		kept = chosen.NumRows()
		return f.encoder.Write(chosen)
	})
	f.Kept += kept
	f.Dropped += record.NumRows() - kept
	return err
}

// span is the rows from one up to, but not including, another.
type span struct{ from, to int64 }

// Select passes on those of a record's rows that are wanted, if there are any, as a record that is
// valid only during the call. Arrow v15's own filter panics on some columns of lists.
func Select(record arrow.Record, wanted func(row int) bool, to func(arrow.Record) error) error {
	var spans []span
	for row := range record.NumRows() {
		last := len(spans) - 1
		switch {
		case !wanted(int(row)):
		case last >= 0 && spans[last].to == row:
			spans[last].to++
		default:
			spans = append(spans, span{row, row + 1})
		}
	}
	if len(spans) == 0 {
		return nil
	}
	if spans[0] == (span{0, record.NumRows()}) {
		return to(record)
	}
	columns := make([]arrow.Array, record.NumCols())
	pieces := make([]arrow.Array, len(spans))
	for c, column := range record.Columns() {
		for i, s := range spans {
			pieces[i] = array.NewSlice(column, s.from, s.to)
		}
		joined, err := array.Concatenate(pieces, memory.DefaultAllocator)
		if err != nil {
			return err
		}
		columns[c] = joined
	}
	chosen := array.NewRecord(record.Schema(), columns, int64(columns[0].Len()))
	defer chosen.Release()
	return to(chosen)
}
