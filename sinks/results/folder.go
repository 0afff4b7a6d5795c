package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"mien/codecs"
)

// Folder is an output folder that is open for reading.
type Folder struct {
	Dir string
	// Run has what its tables' columns follow from.
	Run codecs.Run
	// Selection narrows what Scan, People and Figures give.
	Selection Selection
}

// Open finds out which columns a folder's tables have.
func Open(dir string) (*Folder, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	parts, err := partsOn(dir, "", func(days []string) []string { return days[max(len(days)-1, 0):] })
	labels := labelsOf(parts)
	if err == nil && labels == nil { // The last day does not tell them.
		parts, err = Parts(dir, "")
		labels = labelsOf(parts)
	}
	if err != nil {
		return nil, err
	} else if len(parts) == 0 {
		return nil, fmt.Errorf("%s holds no tables; name the folder that mien run wrote to", dir)
	}
	descriptors, err := Parts(dir, "descriptors")
	if err != nil {
		return nil, err
	}
	return &Folder{Dir: dir, Run: codecs.Run{Labels: labels, Descriptors: descriptorsOf(descriptors)}}, nil
}

// labelsOf returns the labels in the newest part that tells them. A part that cannot be read is left
// for its reader to report.
func labelsOf(parts []Part) (labels []string) {
	for _, part := range slices.Backward(parts) {
		if table := part.Table(); table != "faces" && table != "windows" {
			continue
		}
		columns, _ := part.Format().Columns(string(part))
		for _, name := range columns {
			if label, ok := strings.CutPrefix(name, "p_"); ok {
				labels = append(labels, label)
			}
		}
		if labels != nil {
			break
		}
	}
	return labels
}

// descriptorsOf returns the kinds that any run has stored. They are the columns after track.
func descriptorsOf(parts []Part) (kinds []string) {
	seen := map[string]bool{}
	for _, part := range parts {
		if seen[part.Run()] {
			continue
		}
		columns, _ := part.Format().Columns(string(part))
		seen[part.Run()] = columns != nil
		for _, kind := range columns[slices.Index(columns, "track")+1:] {
			if !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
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

// Scan calls each for every selected row of a table. The row's columns are counted in the order given. A
// column that a part lacks is null, and a table that the folder lacks has no rows.
func (f *Folder) Scan(table string, columns []string, each func(Row) error) error {
	return f.scan(table, columns, f.Selection, each)
}

// scanOverlapping is Scan, but also gives the rows that start before the selection and may last into it.
func (f *Folder) scanOverlapping(table string, columns []string, each func(Row) error) error {
	rows := f.Selection
	if !rows.From.IsZero() {
		rows.From = time.UnixMicro(0)
	}
	return f.scan(table, columns, rows, each)
}

// scan reads the parts that the folder's selection covers, and gives the rows that are in another.
func (f *Folder) scan(table string, columns []string, rows Selection, each func(Row) error) error {
	parts, err := f.Selection.parts(f.Dir, table)
	if err != nil {
		return err
	}
	if !rows.Timed() && len(rows.Streams) == 0 {
		return ScanParts(parts, f.schema(table, columns), each)
	}
	columns = slices.Clone(columns)
	for _, name := range []string{"stream", "time"} {
		if !slices.Contains(columns, name) {
			columns = append(columns, name)
		}
	}
	stream, clock := slices.Index(columns, "stream"), slices.Index(columns, "time")
	return ScanParts(parts, f.schema(table, columns), func(row Row) error {
		if !rows.HasStream(row.Text(stream)) || !rows.hasTime(row.Int(clock)) {
			return nil
		}
		return each(row)
	})
}

// schema has some columns of a table. One that the folder's run does not declare, such as the
// probability of another model's label, is given the type of text.
func (f *Folder) schema(table string, columns []string) *arrow.Schema {
	declared, _ := codecs.TableNamed(f.Run, table)
	fields := make([]arrow.Field, len(columns))
	for i, name := range columns {
		fields[i] = arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
		at := slices.IndexFunc(declared.Columns, func(c codecs.Column) bool { return c.Name == name })
		if at >= 0 {
			fields[i].Type = declared.Columns[at].Type
		}
	}
	return arrow.NewSchema(fields, nil)
}

// ScanParts calls each for every row of some parts, in the columns of a schema.
func ScanParts(parts []Part, schema *arrow.Schema, each func(Row) error) error {
	return Records(parts, schema, func(record arrow.Record) error {
		columns := record.Columns()
		for n := range int(record.NumRows()) {
			if err := each(Row{columns, n}); err != nil {
				return err
			}
		}
		return nil
	})
}
