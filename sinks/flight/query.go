package flight

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"mien/codecs"
	"mien/sinks/format"
	"mien/sinks/results"
)

// query is a ticket. It asks for the rows from From up to, but not including, To.
type query struct {
	Table, Stream string
	From, To      *bound
	Live          bool

	table codecs.Table
}

// bound is a number of seconds on the scale of pts, or else a time.
type bound struct {
	seconds float64
	time    time.Time
}

func (b *bound) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &b.seconds) != nil && json.Unmarshal(text, &b.time) != nil {
		return errors.New(`from and to are seconds of pts, or times such as "2030-01-02T15:04:05Z"`)
	}
	return nil
}

func parseQuery(ticket []byte, run codecs.Run) (q query, err error) {
	decoder := json.NewDecoder(bytes.NewReader(ticket))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&q); err != nil {
		return q, fmt.Errorf(`a ticket is JSON with table, and optionally stream, from, to and live: %w`, err)
	}
	tables := codecs.Tables(run) // A stored table that the folder lacks has no rows.
	if q.Live {
		tables = codecs.Written(run)
	}
	at := slices.IndexFunc(tables, func(t codecs.Table) bool { return t.Name == q.Table })
	if at < 0 {
		return q, fmt.Errorf("there is no table %q", q.Table)
	}
	if q.Live && (q.From != nil || q.To != nil) {
		return q, errors.New("live rows start now, and take no from or to")
	}
	q.table = tables[at]
	return q, nil
}

// covers returns a test of whether a part may hold rows of the query.
func (q query) covers() func(results.Part) bool {
	var selection results.Selection
	if q.From != nil {
		selection.From = q.From.time
	}
	if q.To != nil {
		selection.To = q.To.time
	}
	return selection.Covers()
}

// filter passes on those of a record's rows that are asked for.
func (q query) filter(ctx context.Context, record arrow.Record, to func(arrow.Record) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	streams := column(record, "stream").(*array.String)
	times := column(record, "time").(*array.Timestamp)
	seconds := cmp.Or(column(record, "pts"), column(record, "start")).(*array.Float64)
	// since is NaN for a row that has no value on the bound's scale, and so is in no range.
	since := func(b *bound, row int) float64 {
		switch {
		case b.time.IsZero() && seconds.IsValid(row):
			return seconds.Value(row) - b.seconds
		case !b.time.IsZero() && times.IsValid(row):
			return float64(int64(times.Value(row)) - b.time.UnixMicro())
		}
		return math.NaN()
	}
	wanted := func(row int) bool {
		return (q.Stream == "" || streams.Value(row) == q.Stream) &&
			(q.From == nil || since(q.From, row) >= 0) &&
			(q.To == nil || since(q.To, row) < 0)
	}
	return format.Select(record, wanted, to)
}

// column returns nil if the record has none of this name.
func column(record arrow.Record, name string) arrow.Array {
	at := record.Schema().FieldIndices(name)
	if at == nil {
		return nil
	}
	return record.Column(at[0])
}
