package format_test

import (
	"bytes"
	"flag"
	"strings"
	"syscall"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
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
		path := kit.Write(t, t.TempDir()+"/file", whole[:len(whole)-20])
		require.ErrorContains(t, f.Read(path, r.Schema(), func(arrow.Record) error { return nil }), path+" cannot be read", f)
	}
}
