package format_test

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
	"mien/internal/synthetic"
	kit "mien/internal/testkit"
	"mien/sinks/format"
)

var (
	formats  = []format.Format{format.Arrow, format.Parquet, format.CSV, format.JSONL}
	run      = codecs.Run{Labels: synthetic.Labels}
	faces, _ = codecs.TableNamed(run, "faces")
)

func record(frames ...*codecs.Frame) (r arrow.Record) {
	batch := codecs.NewBatch(faces, run)
	for _, f := range frames {
		batch.Append(f)
	}
	_ = batch.Flush(func(made arrow.Record) error {
		r = made.NewSlice(0, made.NumRows())
		return nil
	})
	return r
}

func encode(t require.TestingT, f format.Format, r arrow.Record) string {
	var file bytes.Buffer
	writer, err := f.NewWriter(&file, r.Schema(), false)
	require.NoError(t, err)
	require.NoError(t, writer.Write(r))
	require.NoError(t, writer.Close())
	return file.String()
}

func TestEveryValueComesBack(outer *testing.T) {
	require.NoError(outer, flag.Set("rapid.checks", "30"))
	dir := outer.TempDir()
	rapid.Check(outer, func(t *rapid.T) {
		name := rapid.OneOf(rapid.StringMatching(`['=+@ ",;\n\ta얼-]{1,6}`), rapid.SampledFrom([]string{"null", "(null)", "''=1"})).Draw(t, "name")
		value := rapid.Float32Range(-1e30, 1e30).Draw(t, "value")
		full := synthetic.Face(rapid.Int64().Draw(t, "track"), codecs.Box{X: 1e-7}, value)
		full.Landmarks = codecs.Floats{value, 1}
		frame := synthetic.Frame(name, 7, codecs.Face{Track: 1}, full)
		frame.Time = rapid.Int64Range(0, 4e15).Draw(t, "time")
		want := record(frame)
		for _, f := range formats {
			records := 0
			require.NoError(t, f.Read(kit.Write(outer, dir+"/file", encode(t, f, want)), want.Schema(), func(got arrow.Record) error {
				for i, column := range want.Columns() {
					require.True(t, array.Equal(column, got.Column(i)), "%s %s: %v, not %v", f, want.ColumnName(i), got.Column(i), column)
				}
				records++
				return nil
			}))
			require.Equal(t, 1, records)
		}
	})
}

func TestCSVKeepsFormulasAsText(t *testing.T) {
	for name, cell := range map[string]string{"=1+1": "'=1+1", "@a": "'@a", " -2": "' -2", `a,b"c`: `"a,b""c"`, "얼굴": "얼굴", "<script>": "<script>"} { //nolint:gocritic // The space is meant.
		text := encode(t, format.CSV, record(synthetic.Frame(name, 0, codecs.Face{})))
		require.True(t, strings.HasPrefix(text, "\uFEFFrun,stream,"))
		require.Contains(t, text, "\n,"+cell+",,0,0.0,")
	}
}

// without returns a record with some columns left out, as an older release would have written it.
func without(r arrow.Record, names ...string) arrow.Record {
	var fields []arrow.Field
	var columns []arrow.Array
	for i, field := range r.Schema().Fields() {
		if !slices.Contains(names, field.Name) {
			fields = append(fields, field)
			columns = append(columns, r.Column(i))
		}
	}
	metadata := r.Schema().Metadata()
	return array.NewRecord(arrow.NewSchema(fields, &metadata), columns, r.NumRows())
}

func TestColumnThatAFileLacksIsNull(t *testing.T) {
	face := synthetic.Noisy(1, rand.New(rand.NewPCG(1, 1)))
	whole := record(synthetic.Frame("a", 0, face, face))
	lacking := []string{"time", "track", "landmarks", "emotion", "occluded", "au12"}
	onlyNew := arrow.NewSchema([]arrow.Field{{Name: "zone", Type: arrow.BinaryTypes.String}}, nil)
	for _, f := range formats {
		path := kit.Write(t, t.TempDir()+"/file", encode(t, f, without(whole, lacking...)))
		var rows int64
		require.NoError(t, f.Read(path, whole.Schema(), func(got arrow.Record) error {
			for i, column := range got.Columns() {
				if slices.Contains(lacking, got.ColumnName(i)) {
					require.Equal(t, 2, column.NullN(), "%s %s", f, got.ColumnName(i))
				} else {
					require.True(t, array.Equal(whole.Column(i), column), "%s %s", f, got.ColumnName(i))
				}
			}
			rows += got.NumRows()
			return nil
		}))
		require.NoError(t, f.Read(path, onlyNew, func(got arrow.Record) error {
			rows += int64(got.Column(0).NullN())
			return nil
		}))
		require.EqualValues(t, 4, rows, f)
	}
}

func TestFilterGivesTheFileOfTheOtherStreams(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	names := []string{"kept", "=dropped,\n", "\"kept\",\ntoo"}
	for _, rows := range []int{1, 2, 7, 65, 300} {
		all := []*codecs.Frame{synthetic.Frame(names[0], 0, codecs.Face{})}
		for i := range rows {
			face := synthetic.Noisy(1, random)
			if random.IntN(4) == 0 {
				face = codecs.Face{Track: 2}
			}
			all = append(all, synthetic.Frame(names[random.IntN(3)], i, face))
		}
		kept := slices.DeleteFunc(slices.Clone(all), func(f *codecs.Frame) bool { return f.Name == names[1] })
		want := without(record(kept...), "au12")
		for _, f := range formats {
			dir := t.TempDir()
			path := kit.Write(t, dir+"/file", encode(t, f, without(record(all...), "au12")))
			var got strings.Builder
			counts, err := f.Filter(path, &got, func(stream string) bool { return stream != names[1] })
			require.NoError(t, err)
			require.Equal(t, format.Counts{Kept: int64(len(kept)), Dropped: int64(len(all) - len(kept))}, counts)
			if f != format.Arrow {
				require.True(t, encode(t, f, want) == got.String(), "%s, %d rows", f, rows)
				continue
			}
			// The padding in an Arrow file depends on how its arrays were made.
			reader, err := ipc.NewFileReader(strings.NewReader(got.String()))
			require.NoError(t, err)
			copied, err := reader.Record(0)
			require.NoError(t, err)
			require.True(t, array.RecordEqual(want, copied))
			require.True(t, want.Schema().Metadata().Equal(copied.Schema().Metadata()))
		}
	}
}

type full struct{}

func (full) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestFailedWriteAndDamagedFileAreErrors(t *testing.T) {
	r := record(synthetic.Frame("a", 0, codecs.Face{}))
	for _, f := range formats {
		writer, err := f.NewWriter(full{}, r.Schema(), false)
		require.NoError(t, err)
		require.ErrorIs(t, writer.Write(r), syscall.ENOSPC, f)
		require.ErrorIs(t, writer.Close(), syscall.ENOSPC, f)

		whole := encode(t, f, r)
		path := kit.Write(t, t.TempDir()+"/file", whole)
		_, err = f.Filter(path, full{}, func(string) bool { return true })
		require.ErrorIs(t, err, syscall.ENOSPC, f)
		require.NotErrorIs(t, err, format.ErrDamaged, f)

		ignore := func(arrow.Record) error { return nil }
		for _, cut := range []int{2, 20} {
			kit.Write(t, path, whole[:len(whole)-cut])
			err = f.Read(path, r.Schema(), ignore)
			require.ErrorContains(t, err, path+" cannot be read", f)
			require.ErrorIs(t, err, format.ErrDamaged, f)
		}
	}
}
