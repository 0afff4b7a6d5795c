package link

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"mien/codecs"
)

// Local is the fabric within a process: a NATS server with no port, whose messages hold handles to
// frames. The senders' windows bound what it holds.
type Local struct {
	server *server.Server
	conn   *nats.Conn
	bus    Bus

	mutex   sync.Mutex
	handles map[uint64][]*codecs.Frame
	issued  uint64
	inboxes map[Queue]*inbox
}

// handleMessage is a message within a process.
type handleMessage struct {
	_      struct{} `cbor:",toarray"`
	First  codecs.Envelope
	Handle uint64
}

type inbox struct {
	subscription *nats.Subscription
	deliveries   chan Delivery
	// end is called when the receiver leaves.
	end context.CancelFunc
}

// NewLocal starts the embedded server.
func NewLocal(pipeline string) (*Local, error) {
	// A process that was suspended must not take its own silence for a dead peer.
	const forEver = 10000 * time.Hour
	s, err := server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, NoLog: true, NoSystemAccount: true, WriteDeadline: forEver,
	})
	if err != nil {
		return nil, err
	}
	s.Start()
	conn, err := nats.Connect("", nats.InProcessServer(s), nats.NoReconnect(), nats.Timeout(forEver), nats.FlusherTimeout(0))
	if err != nil {
		s.Shutdown()
		return nil, errors.Join(errors.New("the embedded NATS server did not start"), err)
	}
	return &Local{
		server:  s,
		conn:    conn,
		bus:     busOn(conn, pipeline),
		handles: map[uint64][]*codecs.Frame{},
		inboxes: map[Queue]*inbox{},
	}, nil
}

// Close stops the server.
func (l *Local) Close() {
	l.conn.Close()
	l.server.Shutdown()
	l.server.WaitForShutdown()
}

// Bus implements Fabric.
func (l *Local) Bus() Bus { return l.bus }

// Hold implements Fabric. There is no other process to yield to.
func (l *Local) Hold(ctx context.Context, _ Claim, job func(context.Context) error) error {
	return job(ctx)
}

// Quiet implements Fabric. No receiver comes before this process's own.
func (l *Local) Quiet(context.Context, Queue) (time.Duration, bool) { return 0, false }

// Send implements Fabric.
func (l *Local) Send(_ context.Context, to Queue, frames []*codecs.Frame) error {
	l.mutex.Lock()
	l.inbox(to) // Core NATS keeps nothing for a receiver that comes later.
	l.issued++
	message := handleMessage{First: frames[0].Envelope, Handle: l.issued}
	l.handles[message.Handle] = frames
	l.mutex.Unlock()
	return l.conn.Publish(to.Subject(l.bus.pipeline), codecs.Marshal(message))
}

// Receive implements Fabric, for one call a queue.
func (l *Local) Receive(ctx context.Context, from Queue) <-chan Delivery {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	in := l.inbox(from)
	context.AfterFunc(ctx, func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		delete(l.inboxes, from)
		in.end()
		_ = in.subscription.Unsubscribe()
	})
	return in.deliveries
}

// inbox returns a queue's subscription, which it makes on first use. The caller holds the mutex.
func (l *Local) inbox(q Queue) *inbox {
	if in := l.inboxes[q]; in != nil {
		return in
	}
	const ready = 64 // messages that a receiver can gather without waiting
	ctx, end := context.WithCancel(context.Background())
	in := &inbox{deliveries: make(chan Delivery, ready), end: end}
	var err error
	in.subscription, err = l.conn.QueueSubscribe(q.Subject(l.bus.pipeline), q.Stage, func(m *nats.Msg) {
		behind, _, _ := m.Sub.Pending()
		delivery := Delivery{Frames: l.redeem(m.Data), Behind: max(behind-1, 0) + len(in.deliveries), Ack: func() {}}
		select {
		case in.deliveries <- delivery:
		case <-ctx.Done():
		}
	})
	if err == nil {
		in.subscription.SetClosedHandler(func(string) { close(in.deliveries) })
		err = in.subscription.SetPendingLimits(-1, -1) // A slow subscriber would otherwise lose messages.
	}
	if err != nil {
		panic(err) // Only a closed connection fails.
	}
	l.inboxes[q] = in
	return in
}

// redeem returns the frames that a message stands for.
func (l *Local) redeem(data []byte) []*codecs.Frame {
	var message handleMessage
	if err := codecs.Unmarshal(data, &message); err != nil {
		panic(err) // Only Send reaches this server.
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	frames := l.handles[message.Handle]
	delete(l.handles, message.Handle)
	return frames
}
