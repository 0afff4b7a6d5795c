package link

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	requestTimeout = 2 * time.Second
	// MaxAge is how long the broker keeps work that nobody takes.
	MaxAge = time.Minute
	// queueBytes is the most that waits for one stage. Beyond it, senders wait.
	queueBytes = 128 << 20
)

// Config says how to join a pipeline's other processes.
type Config struct {
	Pipeline, URLs string
	// Credentials, CA, Cert and Key are optional files.
	Credentials, CA, Cert, Key string
	// Queues names every stage that has a queue on the broker, and Stages those that run here.
	Queues, Stages []string
	Fingerprint    Fingerprint
	// Reconnected is called when the broker is back, and may have lost work.
	Reconnected func()
	// Refused is called for a message to a stage that can never be processed.
	Refused func(stage string)
	Log     *slog.Logger
}

// Cluster is the fabric between processes. All that it keeps on the broker is in memory.
type Cluster struct {
	config  Config
	conn    *nats.Conn
	bus     Bus
	js      jetstream.JetStream
	members *members
	stop    func()
	// sound ends with the first fault that will not clear, which is its cause.
	sound context.Context
	fail  context.CancelCauseFunc

	mutex sync.Mutex
	// held counts, by stage, the claims held here that are shared evenly.
	held map[string]int

	declaring sync.Mutex
	declared  time.Time
}

// Join connects, and waits for the broker if it is not there yet. It fails with ErrMismatch if the
// pipeline's running workers have another fingerprint.
func Join(ctx context.Context, config Config) (*Cluster, error) {
	conn, err := connect(ctx, config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{config: config, conn: conn, bus: busOn(conn, config.Pipeline), held: map[string]int{}}
	c.sound, c.fail = context.WithCancelCause(context.Background())
	if c.js, err = jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout)); err == nil {
		err = c.await(ctx)
	}
	if err == nil {
		c.members, c.stop, err = joinMembers(ctx, c.bus, config.Stages, config.Fingerprint)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return c, nil
}

func (config Config) options() []nats.Option {
	log := config.Log
	options := []nats.Option{
		nats.Name("mien " + config.Pipeline), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond),
		nats.IgnoreAuthErrorAbort(), nats.PingInterval(2 * time.Second), nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			log.Warn("lost the broker; trying again until it is back", "cause", err)
		}),
		nats.ReconnectHandler(func(*nats.Conn) {
			log.Info("the broker is back")
			config.Reconnected()
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("the broker complains", "cause", err) }),
	}
	if config.Credentials != "" {
		options = append(options, nats.UserCredentials(config.Credentials))
	}
	if config.CA != "" {
		options = append(options, nats.RootCAs(config.CA))
	}
	if config.Cert != "" {
		options = append(options, nats.ClientCert(config.Cert, config.Key))
	}
	return options
}

func connect(ctx context.Context, config Config) (*nats.Conn, error) {
	for first := true; ; first = false {
		conn, err := nats.Connect(config.URLs, config.options()...)
		if err == nil {
			return conn, nil
		}
		if dial, ok := errors.AsType[*net.OpError](err); !errors.Is(err, nats.ErrNoServers) && (!ok || dial.Op == "remote error") {
			return nil, fmt.Errorf("the broker does not accept this worker; check nats, nats_credentials and nats_tls: %w", err)
		}
		if first {
			config.Log.Warn("waiting for the broker; check that it runs at the address in nats", "cause", err)
		}
		if !Sleep(ctx, 250*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

// await declares the pipeline, and waits if the broker's cluster is still forming.
func (c *Cluster) await(ctx context.Context) error {
	for attempt := 0; ; attempt++ {
		err := c.declare(ctx)
		switch {
		case err == nil:
			return nil
		case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount),
			errors.Is(err, nats.ErrNoResponders) && c.conn.ConnectedClusterName() == "":
			return errors.New("the broker has no JetStream; start it with -js")
		case attempt == 2:
			c.config.Log.Warn("waiting for JetStream; a cluster needs three servers, each with 600 MB of memory store free", "cause", err)
		}
		if !Sleep(ctx, 500*time.Millisecond) {
			return ctx.Err()
		}
	}
}

func replicas(conn *nats.Conn) int {
	if conn.ConnectedClusterName() != "" {
		return 3
	}
	return 1
}

// declare makes the pipeline's queues and its bucket of owners, where they are missing.
func (c *Cluster) declare(ctx context.Context) error {
	replicas := replicas(c.conn)
	for _, stage := range c.config.Queues {
		subject := Queue{Stage: stage}.Subject(c.config.Pipeline)
		_, err := c.js.CreateStream(ctx, jetstream.StreamConfig{
			Name: c.name(stage), Subjects: []string{subject, subject + ".*"},
			Retention: jetstream.WorkQueuePolicy, Storage: jetstream.MemoryStorage, Replicas: replicas,
			Discard: jetstream.DiscardNew, MaxBytes: queueBytes, MaxAge: MaxAge,
		})
		if err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return err
		}
	}
	_, err := c.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
		Bucket: c.name("owners"), TTL: leaseTime, Storage: jetstream.MemoryStorage, Replicas: replicas,
	})
	if errors.Is(err, jetstream.ErrBucketExists) {
		return nil
	}
	return err
}

// repair follows a failed call. It declares the pipeline again, since a broker forgets it when it
// restarts, and pauses. It reports whether ctx lasts.
func (c *Cluster) repair(ctx context.Context) bool {
	if c.declaring.TryLock() {
		if time.Since(c.declared) > time.Second && c.bus.Connected() {
			_ = c.declare(ctx) // The caller tries again, and so comes back here.
			c.declared = time.Now()
		}
		c.declaring.Unlock()
	}
	return Sleep(ctx, 100*time.Millisecond)
}

func (c *Cluster) name(part string) string { return "mien_" + c.config.Pipeline + "_" + part }

// Bus implements Fabric.
func (c *Cluster) Bus() Bus { return c.bus }

// SetFingerprint tells workers that join from now on what this one runs.
func (c *Cluster) SetFingerprint(f Fingerprint) { c.members.setFingerprint(f) }

// Close leaves the pipeline.
func (c *Cluster) Close() {
	c.stop()
	_ = c.conn.FlushTimeout(time.Second) // An acknowledgement that is lost only repeats work.
	c.conn.Close()
}
