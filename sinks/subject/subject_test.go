package subject_test

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/sinks/live"
	"mien/sinks/subject"
)

const rows = 100

// publish runs a publisher of frames to its end, and returns the rows that it counted as missed.
func publish(t *testing.T, to subject.Publish) (missed int, err error) {
	feed := live.NewFeed(codecs.Run{ID: "r"})
	table, _ := codecs.TableNamed(feed.Run, "frames")
	publisher := subject.New(feed, table, func(rows int) { missed += rows })
	for i := range int64(rows) {
		require.NoError(t, feed.Write([]*codecs.Frame{{Envelope: codecs.Envelope{Run: "r", Seq: i + 1}, Name: "s", Index: i}}))
	}
	feed.Close()
	err = publisher.Run(t.Context(), to)
	return missed, err
}

func rowsOf(t *testing.T, m subject.Message) int {
	reader, err := ipc.NewReader(bytes.NewReader(m.Data))
	require.NoError(t, err)
	defer reader.Release()
	require.True(t, reader.Next())
	return int(reader.Record().NumRows())
}

func TestRecordIsHalvedUntilTheBrokerTakesIt(t *testing.T) {
	stored := 0
	missed, err := publish(t, func(_ context.Context, m subject.Message) error {
		if rowsOf(t, m) > 7 {
			return codecs.ErrTooLarge
		}
		require.Equal(t, strconv.Itoa(stored), m.Headers["Mien-First-Row"])
		require.Equal(t, "r.frames."+strconv.Itoa(stored), m.ID)
		stored += rowsOf(t, m)
		return nil
	})
	require.NoError(t, err)
	require.Equal(t, rows, stored)
	require.Zero(t, missed)
}

func TestRowThatNeverFitsStopsThePublisher(t *testing.T) {
	missed, err := publish(t, func(context.Context, subject.Message) error { return codecs.ErrTooLarge })
	require.EqualError(t, err, "one row of frames is too large for a message")
	require.Equal(t, rows, missed)
}

func TestRowsAfterAFaultAreCountedAsMissed(t *testing.T) {
	fault := errors.New("refused")
	stored := 0
	missed, err := publish(t, func(_ context.Context, m subject.Message) error {
		switch {
		case rowsOf(t, m) > 25:
			return codecs.ErrTooLarge
		case stored > 0:
			return fault
		}
		stored += rowsOf(t, m)
		return nil
	})
	require.Equal(t, fault, err)
	require.Equal(t, 25, stored)
	require.Equal(t, 75, missed)
}
