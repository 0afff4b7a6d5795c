package link

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mien/codecs"
)

// rowsBytes is the most that a broker with room keeps of a pipeline's rows. Beyond it, the oldest go.
const rowsBytes = 256 << 20

// RowsSubject returns the subject of a table's rows.
func RowsSubject(pipeline, table string) string { return Queue{"rows", table}.Subject(pipeline) }

// Rows publishes a pipeline's results to a JetStream stream, from which services can resume. It is safe
// for concurrent use.
type Rows struct {
	*session
	stream jetstream.StreamConfig

	mutex    sync.Mutex
	declarer declarer
	declared bool
}

// OpenRows connects to the broker, now or whenever it is there. The broker keeps the rows for as long
// as retain, and in memory if they may hold pixels or if it has no file store.
func OpenRows(config Config, retain time.Duration, pixels bool) (*Rows, error) {
	s := newSession(config)
	r := &Rows{session: s, declarer: declarer{session: s}}
	r.stream = jetstream.StreamConfig{
		Name:     s.streamName("rows"),
		Subjects: []string{RowsSubject(config.Pipeline, "*")},
		MaxAge:   retain,
	}
	if pixels {
		r.stream.Storage = jetstream.MemoryStorage
	}
	options := append(config.options(), nats.RetryOnFailedConnect(true))
	options = append(options, s.handlers(func(bool) {})...)
	conn, err := nats.Connect(config.URLs, options...)
	if err != nil {
		return nil, err
	}
	return r, s.use(conn)
}

// Publish returns once the broker has stored a message, which it knows again by its id. It fails when
// ctx ends, on a fault that will not clear, and with codecs.ErrTooLarge where a smaller message may pass.
func (r *Rows) Publish(ctx context.Context, table, id string, headers map[string]string, data []byte) error {
	message := nats.NewMsg(RowsSubject(r.config.Pipeline, table))
	message.Data = data
	for name, value := range headers {
		message.Header.Set(name, value)
	}
	return r.persist(ctx, "publish the nats sink's rows", func(ctx context.Context) error {
		if err := r.declare(ctx); err != nil {
			return err
		}
		_, err := r.js.PublishMsg(ctx, message, jetstream.WithMsgID(id), jetstream.WithRetryAttempts(0))
		if errors.Is(err, nats.ErrMaxPayload) || codeOf(err) == server.JSStreamMessageExceedsMaximumErr {
			return backoff.Permanent(fmt.Errorf("%w: %d bytes and their headers; raise the broker's max_payload "+
				"and the stream's max_msg_size to 1MB: %w", codecs.ErrTooLarge, len(data), err))
		}
		if err != nil {
			r.forget()
		}
		return err
	})
}

// declare makes the stream where it is missing. That comes before publishing, since a subscriber would
// get a message that no stream stores again with each try.
func (r *Rows) declare(ctx context.Context) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.declared {
		return nil
	}
	stream := r.stream
	err := r.declarer.declare(ctx, []wanted{r.declarer.stream(stream)}, rowsBytes)
	if lacksRoom(err) && stream.Storage == jetstream.FileStorage {
		stream.Storage = jetstream.MemoryStorage
		err = r.declarer.declare(ctx, []wanted{r.declarer.stream(stream)}, rowsBytes)
		if err == nil {
			r.config.Log.Warn("the broker has no file store to spare, so the nats sink's rows are in its " +
				"memory, and will not outlive its restart")
		}
	}
	if lacksRoom(err) {
		advice := fmt.Sprintf("the broker has no room for a stream of %d MiB; raise max_memory_store, or the "+
			"account's max_memory or memory_max_stream_bytes", leastBytes>>20)
		return refusal{advice, err}
	}
	r.declared = err == nil
	return err
}

// forget has the next attempt ask after the stream, which the broker may have lost.
func (r *Rows) forget() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.declared = false
}

// Close disconnects.
func (r *Rows) Close() { r.conn.Close() }
