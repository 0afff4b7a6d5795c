package link

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// rowsBytes is the most that the broker keeps of a pipeline's rows. Beyond it, the oldest go.
const rowsBytes = 256 << 20

// RowsSubject returns the subject of a table's rows.
func RowsSubject(pipeline, table string) string { return Queue{"rows", table}.Subject(pipeline) }

// Rows publishes a pipeline's results to a JetStream stream, from which services can resume.
type Rows struct {
	config   Config
	stream   jetstream.StreamConfig
	conn     *nats.Conn
	js       jetstream.JetStream
	warned   sync.Once
	declared atomic.Bool
}

// OpenRows connects to the broker, now or whenever it is there. That keeps the rows for so long, and
// in memory if they may hold pixels.
func OpenRows(config Config, retain time.Duration, pixels bool) (r *Rows, err error) {
	r = &Rows{config: config, stream: jetstream.StreamConfig{
		Name: "mien_" + config.Pipeline + "_rows", Subjects: []string{RowsSubject(config.Pipeline, "*")}, MaxAge: retain, MaxBytes: rowsBytes,
	}}
	if pixels {
		r.stream.Storage = jetstream.MemoryStorage
	}
	if r.conn, err = nats.Connect(config.URLs, append(config.options(), nats.RetryOnFailedConnect(true))...); err != nil {
		return nil, err
	}
	r.js, err = jetstream.New(r.conn, jetstream.WithDefaultTimeout(requestTimeout))
	return r, err
}

// Publish returns once the broker has stored a message, which it knows again by its id. It fails only
// when ctx ends.
func (r *Rows) Publish(ctx context.Context, table, id string, headers map[string]string, data []byte) error {
	message := nats.NewMsg(RowsSubject(r.config.Pipeline, table))
	for name, value := range headers {
		message.Header.Set(name, value)
	}
	for message.Data = data; ; {
		err := r.attempt(ctx, message, id)
		if err == nil {
			return nil
		} else if ctx.Err() == nil {
			r.warned.Do(func() {
				r.config.Log.Warn("the nats sink cannot publish, and keeps trying; check that its broker runs, with JetStream", "cause", err)
			})
		}
		if !Sleep(ctx, 250*time.Millisecond) {
			return ctx.Err()
		}
	}
}

// attempt first makes the stream where it is missing, since a subscriber would get a message that no
// stream stores again with each try. One that is there keeps the limits that its operator gave it.
func (r *Rows) attempt(ctx context.Context, message *nats.Msg, id string) (err error) {
	if !r.conn.IsConnected() {
		return errors.Join(nats.ErrNoServers, r.conn.LastError())
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if !r.declared.Load() {
		stream := r.stream
		stream.Replicas = replicas(r.conn)
		if _, err := r.js.CreateStream(ctx, stream); err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return err
		}
	}
	_, err = r.js.PublishMsg(ctx, message, jetstream.WithMsgID(id), jetstream.WithRetryAttempts(0))
	r.declared.Store(err == nil)
	return err
}

// Close disconnects.
func (r *Rows) Close() { r.conn.Close() }
