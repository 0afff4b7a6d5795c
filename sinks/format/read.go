package format

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// ErrDamaged means that the fault is in a file's bytes, and not in the access to them.
var ErrDamaged = errors.New("it is damaged")

// Columns returns the names of a file's columns. An empty JSON Lines file has none.
func (f Format) Columns(path string) (names []string, err error) {
	err = within(path, func(file *os.File) (err error) {
		names, err = codecs[f].columns(file)
		return err
	})
	return names, err
}

// Read calls each with a file's records, in the columns of a schema. A column that the file lacks is
// null. A record is valid only during its call.
func (f Format) Read(path string, schema *arrow.Schema, each func(arrow.Record) error) error {
	var stopped error
	err := within(path, func(file *os.File) error {
		return codecs[f].read(file, schema, func(record arrow.Record) error {
			projected := project(record, schema)
			defer projected.Release()
			stopped = each(projected)
			return stopped
		})
	})
	if stopped != nil {
		return stopped
	}
	return err
}

// project returns a record's rows in the columns of a schema.
func project(record arrow.Record, schema *arrow.Schema) arrow.Record {
	columns := make([]arrow.Array, schema.NumFields())
	for i, field := range schema.Fields() {
		if at := record.Schema().FieldIndices(field.Name); at != nil {
			columns[i] = record.Column(at[0])
			continue
		}
		nulls := array.NewBuilder(memory.DefaultAllocator, field.Type)
		nulls.AppendNulls(int(record.NumRows()))
		columns[i] = nulls.NewArray()
	}
	return array.NewRecord(schema, columns, record.NumRows())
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
		var errno syscall.Errno
		switch {
		case err == nil:
		case errors.As(err, &errno) && errno != syscall.EINVAL: // A damaged offset gives EINVAL.
			err = fmt.Errorf("%s cannot be read: %w", path, err)
		default:
			err = fmt.Errorf("%s cannot be read: %w: %s", path, ErrDamaged, err.Error())
		}
	}()
	return read(file)
}
