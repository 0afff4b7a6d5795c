package link

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"mien/codecs"
)

// Bus carries a pipeline's small messages on core NATS. Any of them may be lost.
type Bus struct {
	conn     *nats.Conn
	pipeline string
}

func busOn(conn *nats.Conn, pipeline string) Bus { return Bus{conn, pipeline} }

// Dial connects to a pipeline's bus without joining its workers. It waits for the broker.
func Dial(ctx context.Context, config Config) (b Bus, hangUp func(), err error) {
	conn, err := connect(ctx, config)
	return busOn(conn, config.Pipeline), conn.Close, err
}

// Topic is a subject of a bus whose messages are of type T.
type Topic[T any] string

func (t Topic[T]) subject(b Bus) string { return "mien." + b.pipeline + "." + string(t) }

// Publish sends a message to whoever listens.
func (t Topic[T]) Publish(b Bus, message T) {
	_ = b.conn.Publish(t.subject(b), codecs.Marshal(message)) // as good as lost on the way
}

// Subscribe calls handle for each message, one at a time, until stop is called. handle may answer
// with reply. A message that cannot be read is passed over.
func (t Topic[T]) Subscribe(b Bus, handle func(message T, reply func(any))) (stop func(), err error) {
	subscription, err := b.conn.Subscribe(t.subject(b), func(m *nats.Msg) {
		var message T
		if codecs.Unmarshal(m.Data, &message) == nil {
			handle(message, func(answer any) { _ = m.Respond(codecs.Marshal(answer)) })
		}
	})
	return func() { _ = subscription.Unsubscribe() }, err
}

// Ask sends a message again and again until it is answered, or ctx ends.
func (t Topic[T]) Ask(ctx context.Context, b Bus, message T, answer any) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		reply, err := b.conn.RequestWithContext(attempt, t.subject(b), codecs.Marshal(message))
		cancel()
		if err == nil {
			return codecs.Unmarshal(reply.Data, answer)
		}
		if !Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

// Connected reports whether the bus can be reached.
func (b Bus) Connected() bool { return b.conn.IsConnected() }
