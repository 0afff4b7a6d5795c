package link

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"mien/codecs"
	"mien/internal/retry"
)

// Bus carries a pipeline's small messages. Any of them may be lost.
type Bus struct {
	transport transport
	pipeline  string
}

// transport is what a bus needs of core NATS.
type transport interface {
	publish(subject string, data []byte)
	// subscribe calls handle for each message, one at a time.
	subscribe(subject string, handle func(data []byte, respond func([]byte))) (stop func(), err error)
	request(ctx context.Context, subject string, data []byte) ([]byte, error)
	connected() bool
}

// Dial connects to a pipeline's bus without joining its workers. It waits for the broker.
func Dial(ctx context.Context, config Config) (b Bus, hangUp func(), err error) {
	conn, err := connect(ctx, config)
	return busOn(conn, config.Pipeline), conn.Close, err
}

// Connected reports whether the bus can be reached.
func (b Bus) Connected() bool { return b.transport.connected() }

// Topic is a subject of a bus whose messages are of type T.
type Topic[T any] string

func (t Topic[T]) subject(b Bus) string { return "mien." + b.pipeline + "." + string(t) }

// Publish sends a message to whoever listens.
func (t Topic[T]) Publish(b Bus, message T) {
	b.transport.publish(t.subject(b), codecs.Marshal(message))
}

// Subscribe calls handle for each message, one at a time, until stop is called. handle may answer
// with reply. A message that cannot be read is passed over.
func (t Topic[T]) Subscribe(b Bus, handle func(message T, reply func(any))) (stop func(), err error) {
	return b.transport.subscribe(t.subject(b), func(data []byte, respond func([]byte)) {
		var message T
		if codecs.Unmarshal(data, &message) == nil {
			handle(message, func(answer any) { respond(codecs.Marshal(answer)) })
		}
	})
}

// Ask sends a message again and again until it is answered, or ctx ends.
func (t Topic[T]) Ask(ctx context.Context, b Bus, message T, answer any) error {
	var reply []byte
	err := retry.Do(ctx, retry.Pauses(time.Millisecond, 250*time.Millisecond), func() (err error) {
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		reply, err = b.transport.request(attempt, t.subject(b), codecs.Marshal(message))
		return err
	})
	if err != nil {
		return ctx.Err()
	}
	return codecs.Unmarshal(reply, answer)
}

// coreNATS is the transport of a real connection. What it fails to send is as good as lost on the way.
type coreNATS struct{ conn *nats.Conn }

func busOn(conn *nats.Conn, pipeline string) Bus { return Bus{coreNATS{conn}, pipeline} }

func (c coreNATS) publish(subject string, data []byte) { _ = c.conn.Publish(subject, data) }

func (c coreNATS) subscribe(subject string, handle func([]byte, func([]byte))) (func(), error) {
	subscription, err := c.conn.Subscribe(subject, func(m *nats.Msg) {
		handle(m.Data, func(answer []byte) { _ = m.Respond(answer) })
	})
	return func() { _ = subscription.Unsubscribe() }, err
}

func (c coreNATS) request(ctx context.Context, subject string, data []byte) ([]byte, error) {
	reply, err := c.conn.RequestWithContext(ctx, subject, data)
	if err != nil {
		return nil, err
	}
	return reply.Data, nil
}

func (c coreNATS) connected() bool { return c.conn.IsConnected() }
