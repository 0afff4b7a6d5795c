package outbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/sinks"
)

// receiver notes the rules of the events that it takes.
type receiver struct {
	answer func(rule string) error
	got    []string
	missed int
}

func (r *receiver) open(t *testing.T, private string) *Box {
	env := sinks.Env{Type: "test", Private: private, Log: slog.New(slog.DiscardHandler), Missed: func(rows int) {
		if rows > 0 {
			r.missed += rows
		}
	}}
	box, err := Open(env, "receiver", []string{"events"}, func(_ context.Context, m Message) error {
		var row struct{ Rule string }
		require.NoError(t, json.Unmarshal(m.Body, &row))
		err := r.answer(row.Rule)
		if err == nil {
			r.got = append(r.got, row.Rule)
		}
		return err
	})
	require.NoError(t, err)
	return box
}

func write(t *testing.T, box *Box, from, to int) (rules []string) {
	for i := from; i < to; i++ {
		rules = append(rules, strconv.Itoa(i))
		require.NoError(t, box.Write([]*codecs.Frame{{Name: "lobby", Events: []codecs.Event{{Rule: strconv.Itoa(i)}}}}))
	}
	return rules
}

var errDown = errors.New("down")

func TestRowsOutlastTheReceiverAndTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		r := &receiver{answer: func(string) error { return errDown }}
		box := r.open(t, dir)
		want := write(t, box, 0, 12)
		require.NoError(t, box.Close())

		random := rand.New(rand.NewPCG(1, 1))
		r.answer = func(string) error { return []error{nil, errDown}[random.IntN(2)] }
		box = r.open(t, dir)
		want = append(want, write(t, box, 12, 20)...)
		time.Sleep(time.Hour)
		require.NoError(t, box.Close())
		require.Equal(t, want, r.got)
		left, err := os.ReadDir(box.queue.dir)
		require.NoError(t, err)
		require.Empty(t, left)
	})
}

func TestRejectedRowBlocksNoOther(t *testing.T) {
	r := &receiver{answer: func(rule string) error { return map[string]error{"1": ErrRejected}[rule] }}
	box := r.open(t, t.TempDir())
	write(t, box, 0, 3)
	require.NoError(t, box.Close())
	require.Equal(t, []string{"0", "2"}, r.got)
	require.Equal(t, 1, r.missed)
}

func TestRowsThatCannotWaitAreAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box := (&receiver{answer: func(string) error { return errDown }}).open(t, "")
		write(t, box, 0, 3)
		require.ErrorContains(t, box.Close(), "3 rows did not reach")
		require.NoDirExists(t, box.queue.dir)
	})
}

func TestFullQueueDropsItsOldest(t *testing.T) {
	q, err := openQueue(t.TempDir(), 4)
	require.NoError(t, err)
	dropped := 0
	for i := range 5 {
		more, err := q.add(fmt.Appendf(nil, "%d\n%d\n", i, i))
		require.NoError(t, err)
		dropped += more
	}
	q, err = openQueue(q.dir, 4)
	require.NoError(t, err)
	oldest, waiting := q.first()
	require.Equal(t, []any{6, batch{4, 2}, 4}, []any{dropped, oldest, waiting})
}

func TestEachRowHasItsOwnIDEachTime(t *testing.T) {
	run := codecs.Run{Labels: []string{"neutral"}}
	frame := &codecs.Frame{Name: "a \"b\"\n", Visits: []codecs.Visit{{Person: 1}, {Person: 2}}, Events: []codecs.Event{{}, {Holds: true}}}
	for _, name := range []string{"events", "visits"} {
		table, _ := codecs.TableNamed(run, name)
		r, err := newRenderer(table, run)
		require.NoError(t, err)
		lines, err := r.appendRows(nil, frame)
		require.NoError(t, err)
		lines, err = r.appendRows(lines, frame)
		require.NoError(t, err)
		times := map[string]int{}
		for line := range bytes.Lines(lines) {
			var m Message
			require.NoError(t, json.Unmarshal(line, &m))
			require.Equal(t, name, m.Table)
			require.Len(t, m.ID, 24)
			times[m.ID]++
		}
		require.Equal(t, []int{2, 2}, slices.Collect(maps.Values(times)))
	}
}
