// Package subject is the sink that publishes record batches as messages.
package subject

import (
	"bytes"
	"cmp"
	"context"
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

// Publish sends a message, and returns once it is stored. It fails only when ctx ends.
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

// Run publishes until the feed has closed or ctx ends.
func (p *Publisher) Run(ctx context.Context, publish Publish) error {
	return p.rows.Follow(ctx, func(record arrow.Record, missed int) error {
		p.next, p.missed = p.next+missed, p.missed+missed
		return p.send(ctx, record, publish)
	})
}

// send halves a record until it fits in a message.
func (p *Publisher) send(ctx context.Context, record arrow.Record, publish Publish) error {
	var data bytes.Buffer
	writer, rows := ipc.NewWriter(&data, ipc.WithSchema(record.Schema())), record.NumRows()
	if err := cmp.Or(writer.Write(record), writer.Close()); err != nil {
		return err
	}
	if data.Len() > codecs.MaxMessage && rows > 1 {
		first, second := record.NewSlice(0, rows/2), record.NewSlice(rows/2, rows)
		defer first.Release()
		defer second.Release()
		return cmp.Or(p.send(ctx, first, publish), p.send(ctx, second, publish))
	}
	headers := map[string]string{"Mien-Run": p.run, "Mien-First-Row": strconv.Itoa(p.next), "Mien-Missed": strconv.Itoa(p.missed)}
	err := publish(ctx, Message{p.table, fmt.Sprintf("%s.%s.%d", p.run, p.table, p.next), headers, data.Bytes()})
	if p.next, p.missed = p.next+int(rows), 0; err != nil {
		p.onMissed(int(rows))
	}
	return err
}
