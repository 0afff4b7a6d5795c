package flight

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"mien/codecs"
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
	var known bool
	if q.table, known = codecs.TableNamed(run, q.Table); !known {
		return q, fmt.Errorf("there is no table %q", q.Table)
	} else if q.Live && (q.From != nil || q.To != nil) {
		return q, errors.New("live rows start now, and take no from or to")
	}
	return q, nil
}

// covers reports whether a part may hold rows of the query. A row is filed on or after the day of its time.
func (q query) covers(part results.Part) bool {
	if q.From == nil || q.From.time.IsZero() {
		return true
	}
	day, dated := part.Day()
	return dated && day.Add(24*time.Hour).After(q.From.time)
}

// filter passes on those of a record's rows that are asked for.
func (q query) filter(ctx context.Context, record arrow.Record, to func(arrow.Record) error) error {
	column := func(names ...string) arrow.Array {
		if at := record.Schema().FieldIndices(names[0]); at != nil {
			return record.Column(at[0])
		}
		return record.Column(record.Schema().FieldIndices(names[1])[0])
	}
	streams, times, seconds := column("stream").(*array.String), column("time").(*array.Timestamp), column("pts", "start").(*array.Float64)
	since := func(b *bound, row int) float64 {
		if b.time.IsZero() {
			return seconds.Value(row) - b.seconds
		} else if times.IsNull(row) {
			return math.NaN()
		}
		return float64(int64(times.Value(row)) - b.time.UnixMicro())
	}
	var runs [][2]int64
	for row := range streams.Len() {
		switch wanted := (q.Stream == "" || streams.Value(row) == q.Stream) && (q.From == nil || since(q.From, row) >= 0) && (q.To == nil || since(q.To, row) < 0); {
		case wanted && runs != nil && runs[len(runs)-1][1] == int64(row):
			runs[len(runs)-1][1]++
		case wanted:
			runs = append(runs, [2]int64{int64(row), int64(row) + 1})
		}
	}
	if runs == nil {
		return ctx.Err()
	} else if runs[0] == [2]int64{0, record.NumRows()} {
		return to(record)
	}
	chosen, err := pick(record, runs)
	if err != nil {
		return err
	}
	defer chosen.Release()
	return to(chosen)
}

// pick joins some runs of a record's rows. Arrow v15's own filter panics on some columns of lists.
func pick(record arrow.Record, runs [][2]int64) (_ arrow.Record, err error) {
	columns, slices := make([]arrow.Array, record.NumCols()), make([]arrow.Array, len(runs))
	for c, column := range record.Columns() {
		for i, run := range runs {
			slices[i] = array.NewSlice(column, run[0], run[1])
		}
		if columns[c], err = array.Concatenate(slices, memory.DefaultAllocator); err != nil {
			return nil, err
		}
	}
	return array.NewRecord(record.Schema(), columns, int64(columns[0].Len())), nil
}
