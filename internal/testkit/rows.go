package testkit

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/stretchr/testify/require"
)

// Row is a table's row by column. Numbers and times are float64, lists []float32, and nulls nil.
type Row map[string]any

// Num returns a number, which must not be null.
func (r Row) Num(column string) float64 { return r[column].(float64) }

// Text returns a string, or "" for null.
func (r Row) Text(column string) string {
	text, _ := r[column].(string)
	return text
}

// Rows reads every file in a table's folder, and returns the rows by stream, then in stored order.
func Rows(t testing.TB, dir, table string) (rows []Row) {
	require.NoError(t, filepath.WalkDir(filepath.Join(dir, table), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			rows = append(rows, readPart(t, path)...)
		}
		return err
	}))
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(a.Text("stream"), b.Text("stream")) })
	return rows
}

func readPart(t testing.TB, path string) (rows []Row) {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	reader, err := ipc.NewFileReader(file)
	require.NoError(t, err, path)
	defer reader.Close()
	for i := range reader.NumRecords() {
		record, err := reader.Record(i)
		require.NoError(t, err)
		for n := range int(record.NumRows()) {
			row := Row{}
			for c, column := range record.Columns() {
				row[record.ColumnName(c)] = value(column, n)
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func value(column arrow.Array, n int) any {
	if column.IsNull(n) {
		return nil
	}
	switch c := column.(type) {
	case *array.Int64:
		return float64(c.Value(n))
	case *array.Float32:
		return float64(c.Value(n))
	case *array.Timestamp:
		return float64(c.Value(n)) / 1e6
	case *array.List:
		from, to := c.ValueOffsets(n)
		return slices.Clone(c.ListValues().(*array.Float32).Float32Values()[from:to])
	}
	return column.GetOneForMarshal(n)
}

// Without returns copies of the rows that lack some columns.
func Without(rows []Row, columns ...string) (copies []Row) {
	for _, row := range rows {
		row = maps.Clone(row)
		for _, column := range columns {
			delete(row, column)
		}
		copies = append(copies, row)
	}
	return copies
}

// Column returns the numbers in a column.
func Column(rows []Row, name string) (values []float64) {
	for _, row := range rows {
		values = append(values, row.Num(name))
	}
	return values
}

// By groups rows by a column's value.
func By[K comparable](rows []Row, column string) map[K][]Row {
	groups := map[K][]Row{}
	for _, row := range rows {
		groups[row[column].(K)] = append(groups[row[column].(K)], row)
	}
	return groups
}
