// Package subject is the sink that publishes record batches as messages.
package subject

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"mien/codecs"
	"mien/sinks/live"
)

// Message is an Arrow IPC stream with one record of a table.
type Message struct {
	Table string
	// ID is the same when the message is sent again.
	ID      string
	Headers map[string]string
	Data    []byte
}

// Publish sends a message, and returns once it is stored. It fails when ctx ends, on a fault that will
// not clear, and with codecs.ErrTooLarge where a smaller message may pass.
type Publish func(ctx context.Context, m Message) error

// Publisher sends one table.
type Publisher struct {
	run, table string
	rows       *live.Subscriber
	onMissed   func(rows int)
	// next is the number of the next row in the run, and missed counts those lost since the last message.
	next, missed int
}

// New subscribes to a table. onMissed is told of the rows that are never published.
func New(feed *live.Feed, table codecs.Table, onMissed func(rows int)) *Publisher {
	return &Publisher{run: feed.Run.ID, table: table.Name, rows: feed.Subscribe(table, "", onMissed), onMissed: onMissed}
}

// Run publishes until the feed has closed, ctx ends or publish fails for good.
func (p *Publisher) Run(ctx context.Context, publish Publish) error {
	return p.rows.Follow(ctx, func(record arrow.Record, missed int) error {
		p.next += missed
		p.missed += missed
		end := p.next + int(record.NumRows())
		err := p.send(ctx, record, publish)
		if err != nil {
			p.onMissed(end - p.next)
		}
		return err
	})
}

// send halves a record until it fits in a message.
func (p *Publisher) send(ctx context.Context, record arrow.Record, publish Publish) error {
	rows := record.NumRows()
	err := p.sendWhole(ctx, record, publish)
	if !errors.Is(err, codecs.ErrTooLarge) {
		return err
	}
	if rows <= 1 {
		return fmt.Errorf("one row of %s is %w", p.table, err)
	}
	first := record.NewSlice(0, rows/2)
	defer first.Release()
	if err := p.send(ctx, first, publish); err != nil {
		return err
	}
	second := record.NewSlice(rows/2, rows)
	defer second.Release()
	return p.send(ctx, second, publish)
}

func (p *Publisher) sendWhole(ctx context.Context, record arrow.Record, publish Publish) error {
	var data bytes.Buffer
	writer := ipc.NewWriter(&data, ipc.WithSchema(record.Schema()))
	if err := cmp.Or(writer.Write(record), writer.Close()); err != nil {
		return err
	}
	if data.Len() > codecs.MaxMessage && record.NumRows() > 1 {
		return codecs.ErrTooLarge
	}
	err := publish(ctx, Message{
		Table: p.table,
		ID:    fmt.Sprintf("%s.%s.%d", p.run, p.table, p.next),
		Headers: map[string]string{
			"Mien-Run":       p.run,
			"Mien-First-Row": strconv.Itoa(p.next),
			"Mien-Missed":    strconv.Itoa(p.missed),
		},
		Data: data.Bytes(),
	})
	if err != nil {
		return err
	}
	p.next += int(record.NumRows())
	p.missed = 0
	return nil
}
