package codecs

import (
	"encoding/json"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
)

// TableFormat is the version of the tables, under "mien.format" in their metadata.
const TableFormat = "1"

// Table says how frames become the rows of a table.
type Table struct {
	Name, Doc string
	Columns   []Column
	// Omitted is set if the run does not write the table.
	Omitted bool
	// rows counts those that a frame gives.
	rows func(*Frame) int
}

// Column is a column of a table. Every column is nullable: Arrow's Parquet writer mishandles others.
type Column struct {
	Name, Unit, Doc string
	Type            arrow.DataType
	append          func(array.Builder, row)
}

// row is a frame's row with this number.
type row struct {
	*Frame
	n int
}

func (r row) face() *Face { return &r.Faces[r.n] }

// Schema returns the table's schema in a run.
func (t Table) Schema(run Run) *arrow.Schema {
	fields := make([]arrow.Field, len(t.Columns))
	units := map[string]string{}
	for i, c := range t.Columns {
		fields[i] = arrow.Field{Name: c.Name, Type: c.Type, Nullable: true}
		if c.Unit != "" {
			units[c.Name] = c.Unit
		}
	}
	asJSON := func(v map[string]string) string {
		text, _ := json.Marshal(v) // Strings always encode.
		return string(text)
	}
	metadata := arrow.NewMetadata(
		[]string{"mien.format", "mien.table", "mien.units", "mien.models"},
		[]string{TableFormat, t.Name, asJSON(units), asJSON(run.Models)})
	return arrow.NewSchema(fields, &metadata)
}

// Rows counts the rows that a frame gives.
func (t Table) Rows(f *Frame) int { return t.rows(f) }

// column declares a column whose values, where known, go to a builder of type B.
func column[B interface{ Append(T) }, T any](kind arrow.DataType) func(name, unit, doc string, value func(row) (T, bool)) Column {
	return func(name, unit, doc string, value func(row) (T, bool)) Column {
		return Column{name, unit, doc, kind, func(b array.Builder, r row) {
			if v, known := value(r); known {
				b.(B).Append(v)
			} else {
				b.AppendNull()
			}
		}}
	}
}

var (
	integer   = column[*array.Int64Builder](arrow.PrimitiveTypes.Int64)
	single    = column[*array.Float32Builder](arrow.PrimitiveTypes.Float32)
	double    = column[*array.Float64Builder](arrow.PrimitiveTypes.Float64)
	timestamp = column[*array.TimestampBuilder](&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"})
	boolean   = column[*array.BooleanBuilder](arrow.FixedWidthTypes.Boolean)
	utf8      = column[*array.StringBuilder](arrow.BinaryTypes.String)
)

// text declares a column of strings, where the empty one is null.
func text(name, doc string, value func(row) string) Column {
	return utf8(name, "", doc, func(r row) (string, bool) {
		s := value(r)
		return strings.ToValidUTF8(s, "\uFFFD"), s != ""
	})
}

// list declares a column of lists of floats, where the empty one is null.
func list(name, unit, doc string, value func(row) Floats) Column {
	return Column{name, unit, doc, arrow.ListOf(arrow.PrimitiveTypes.Float32), func(b array.Builder, r row) {
		values, lists := value(r), b.(*array.ListBuilder)
		lists.Append(len(values) > 0)
		lists.ValueBuilder().(*array.Float32Builder).AppendValues(values, nil)
	}}
}

// element declares a column of one place in a list, which is null where the list is too short.
func element(name, unit, doc string, i int, values func(row) Floats) Column {
	return single(name, unit, doc, func(r row) (float32, bool) {
		if v := values(r); i < len(v) {
			return v[i], true
		}
		return 0, false
	})
}
