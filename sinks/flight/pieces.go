package flight

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// pieceBytes bounds the values in a message. By default, gRPC's clients refuse a message of more than 4 MB.
const pieceBytes = 2 << 20

// inPieces passes a record on, in as many pieces as it takes to keep each within pieceBytes.
func inPieces(record arrow.Record, to func(arrow.Record) error) error {
	rows := record.NumRows()
	for from := int64(0); ; {
		end := rows
		for end-from > 1 && bytesOf(record, from, end) > pieceBytes {
			end = from + (end-from)/2
		}
		if from == 0 && end == rows {
			return to(record)
		}
		if err := passRows(record, from, end, to); err != nil || end == rows {
			return err
		}
		from = end
	}
}

// passRows passes a copy of some rows on. Arrow v15 would write a mere slice with more of its buffers than it needs.
func passRows(record arrow.Record, from, end int64, to func(arrow.Record) error) error {
	columns := make([]arrow.Array, record.NumCols())
	for i, column := range record.Columns() {
		var err error
		if columns[i], err = array.Concatenate([]arrow.Array{array.NewSlice(column, from, end)}, memory.DefaultAllocator); err != nil {
			return err
		}
	}
	return to(array.NewRecord(record.Schema(), columns, end-from))
}

// bytesOf returns no less than some of a record's rows take. Lists are of float32.
func bytesOf(record arrow.Record, from, end int64) (size int64) {
	const widestCell = 8
	for _, column := range record.Columns() {
		size += widestCell * (end - from)
		switch c := column.(type) {
		case *array.String:
			offsets := c.ValueOffsets()
			size += int64(offsets[end] - offsets[from])
		case *array.List:
			first, _ := c.ValueOffsets(int(from))
			_, last := c.ValueOffsets(int(end - 1))
			size += 4 * (last - first)
		}
	}
	return size
}
