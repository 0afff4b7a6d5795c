package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"mien/codecs"
)

// Folder is an output folder that is open for reading.
type Folder struct {
	Dir string
	// Run has what its tables' columns follow from.
	Run codecs.Run
}

// Open finds out which columns a folder's tables have.
func Open(dir string) (*Folder, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	parts, err := Parts(dir, "")
	if err != nil {
		return nil, err
	} else if len(parts) == 0 {
		return nil, fmt.Errorf("%s holds no tables; name the folder that mien run wrote to", dir)
	}
	f := &Folder{Dir: dir}
	for _, table := range []string{"faces", "windows", "descriptors"} {
		columns, err := f.columns(table)
		if err != nil {
			return nil, err
		}
		if table == "descriptors" {
			f.Run.Descriptors = columns[slices.Index(columns, "track")+1:]
		} else if f.Run.Labels == nil {
			for _, name := range columns {
				if label, ok := strings.CutPrefix(name, "p_"); ok {
					f.Run.Labels = append(f.Run.Labels, label)
				}
			}
		}
	}
	return f, nil
}

func (f *Folder) columns(table string) (columns []string, err error) {
	parts, err := Parts(f.Dir, table)
	for i := len(parts) - 1; i >= 0 && err == nil && columns == nil; i-- {
		columns, err = parts[i].Format().Columns(string(parts[i]))
	}
	return columns, err
}

// Probabilities names the p_ columns.
func (f *Folder) Probabilities() (columns []string) {
	for _, label := range f.Run.Labels {
		columns = append(columns, "p_"+label)
	}
	return columns
}

// Records calls each with the records in some parts, as format.Read does. One that has expired
// meanwhile is passed over.
func Records(parts []Part, schema *arrow.Schema, each func(arrow.Record) error) error {
	for _, part := range parts {
		if err := part.Format().Read(string(part), schema, each); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Read calls each with a table's records in the parts that are wanted.
func (f *Folder) Read(table codecs.Table, wanted func(Part) bool, each func(arrow.Record) error) error {
	parts, err := Parts(f.Dir, table.Name)
	if err != nil {
		return err
	}
	return Records(slices.DeleteFunc(parts, func(p Part) bool { return !wanted(p) }), table.Schema(f.Run), each)
}

// Scan calls each for every row of a table. The row's columns are counted in the order given.
func (f *Folder) Scan(table string, columns []string, each func(Row) error) error {
	declared, _ := codecs.TableNamed(f.Run, table)
	whole, fields := declared.Schema(f.Run), make([]arrow.Field, len(columns))
	for i, name := range columns {
		fields[i] = whole.Field(whole.FieldIndices(name)[0])
	}
	parts, err := Parts(f.Dir, table)
	if err != nil {
		return err
	}
	return Records(parts, arrow.NewSchema(fields, nil), func(record arrow.Record) (err error) {
		for n, arrays := 0, record.Columns(); n < int(record.NumRows()) && err == nil; n++ {
			err = each(Row{arrays, n})
		}
		return err
	})
}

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
	if singles, ok := r.columns[i].(*array.Float32); ok && singles.IsValid(r.n) {
		return float64(singles.Value(r.n))
	} else if ok || !r.Known(i) {
		return 0
	}
	return r.columns[i].(*array.Float64).Value(r.n)
}

// Box returns columns i to i+3 as x, y, w and h.
func (r Row) Box(i int) codecs.Box {
	return codecs.Box{X: r.Float(i), Y: r.Float(i + 1), W: r.Float(i + 2), H: r.Float(i + 3)}
}

// List returns a list of floats.
func (r Row) List(i int) []float32 {
	lists := r.columns[i].(*array.List)
	from, to := lists.ValueOffsets(r.n)
	return lists.ListValues().(*array.Float32).Float32Values()[from:to]
}
