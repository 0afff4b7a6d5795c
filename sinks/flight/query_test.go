package flight

import (
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/internal/synthetic"
)

func TestFilterGivesAStreamsOwnRowsAtAnySize(t *testing.T) {
	run, random := codecs.Run{Labels: synthetic.Labels}, rand.New(rand.NewPCG(1, 1))
	table, _ := codecs.TableNamed(run, "faces")
	for rows := range 150 {
		all, own := codecs.NewBatch(table, run), codecs.NewBatch(table, run)
		for i := range rows + 1 {
			face := synthetic.Noisy(1, random)
			if random.IntN(5) == 0 {
				face = codecs.Face{Track: 2}
			}
			frame := synthetic.Frame([]string{"a", "b"}[min(i, random.IntN(2))], i, face)
			if all.Append(frame); frame.Name == "a" {
				own.Append(frame)
			}
		}
		compared := false
		require.NoError(t, all.Flush(func(record arrow.Record) error {
			return query{Stream: "a"}.filter(t.Context(), record, func(got arrow.Record) error {
				return own.Flush(func(want arrow.Record) error {
					compared = array.RecordEqual(want, got)
					return nil
				})
			})
		}))
		require.True(t, compared, rows)
	}
}

func TestStoredTableThatARunLacksIsNoError(t *testing.T) {
	q, err := parseQuery([]byte(`{"table": "descriptors"}`), codecs.Run{})
	require.NoError(t, err)
	require.Equal(t, "descriptors", q.table.Name)
	for _, ticket := range []string{`{"table": "descriptors", "live": true}`, `{"table": "face"}`} {
		_, err = parseQuery([]byte(ticket), codecs.Run{})
		require.ErrorContains(t, err, "no table")
	}
}
