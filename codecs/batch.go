package codecs

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// batchBytes is about the size of a full batch, and so bounds the memory that writing a table takes.
const batchBytes = 8 << 20

// Batch gathers a table's rows into records.
type Batch struct {
	table   Table
	builder *array.RecordBuilder
	bytes   int
}

// NewBatch returns an empty batch of a table in a run.
func NewBatch(table Table, run Run) *Batch {
	return &Batch{table: table, builder: array.NewRecordBuilder(memory.DefaultAllocator, table.Schema(run))}
}

// Schema returns that of its records.
func (b *Batch) Schema() *arrow.Schema { return b.builder.Schema() }

// Append adds a frame's rows.
func (b *Batch) Append(f *Frame) {
	for n := range b.table.rows(f) {
		for i, c := range b.table.Columns {
			c.append(b.builder.Field(i), row{f, n})
		}
	}
	b.bytes += b.table.Bytes(f)
}

// Empty returns a record with no rows, of a batch that has none.
func (b *Batch) Empty() arrow.Record { return b.builder.NewRecord() }

// Full reports whether it is time to Flush.
func (b *Batch) Full() bool { return b.bytes >= batchBytes }

// Flush passes the rows on as a record, if there are any, and forgets them. The record is valid only
// during that call, unless it is retained.
func (b *Batch) Flush(to func(arrow.Record) error) error {
	if b.bytes = 0; b.builder.Field(0).Len() == 0 {
		return nil
	}
	record := b.builder.NewRecord()
	defer record.Release()
	return to(record)
}

// Bytes estimates the memory that a frame takes with its rows.
func (t Table) Bytes(f *Frame) int {
	if t.rows(f) == 0 {
		return 0
	}
	const perRow, perFace = 200, 700
	size := t.rows(f) * (perRow + len(f.Name))
	for i := range f.Faces {
		size += perFace
		for _, values := range f.Faces[i].Descriptors {
			size += 4 * len(values)
		}
	}
	return size
}
