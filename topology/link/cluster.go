package link

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// MaxAge is how long the broker keeps work that nobody takes.
	MaxAge = time.Minute
	// queueBytes is the most that waits for one stage, on a broker with room. Beyond it, senders wait.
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

	// patience, if set, stands in for usualPatience.
	patience time.Duration
}

// Cluster is the fabric between processes. All that it keeps on the broker is in memory.
//
// It waits out a fault that may clear, such as a broker that is down or a queue that is full. After one
// that will not, Watch and Send return the fault, Hold returns ErrLost and Receive is silent.
type Cluster struct {
	*session
	bus      Bus
	declarer declarer
	members  *members
	claims   *claimTable
	// owners is the bucket of leases, and leasing follows the calls that take them.
	owners  jetstream.KeyValue
	leasing trouble

	// repairs asks the repairer to declare the pipeline again.
	repairs      chan struct{}
	repairer     sync.WaitGroup
	stopRepairer context.CancelFunc
}

// Join connects, and waits for the broker if it is not there yet. It fails with ErrMismatch if the
// pipeline's running workers have another fingerprint, and with the remedy if the broker cannot serve.
func Join(ctx context.Context, config Config) (*Cluster, error) {
	s := newSession(config)
	c := &Cluster{
		session:  s,
		declarer: declarer{session: s},
		claims:   newClaimTable(),
		leasing:  trouble{session: s, purpose: "take a claim"},
		repairs:  make(chan struct{}, 1),
	}
	conn, err := connect(ctx, config, s.handlers(c.connectionChanged)...)
	if err != nil {
		return nil, err
	}
	c.bus = busOn(conn, config.Pipeline)
	if err := s.use(conn); err != nil {
		conn.Close()
		return nil, err
	}
	if err := c.enter(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	var life context.Context
	life, c.stopRepairer = context.WithCancel(context.WithoutCancel(ctx))
	c.repairer.Go(func() { c.repair(life) })
	return c, nil
}

// enter declares the pipeline, and becomes one of its members.
func (c *Cluster) enter(ctx context.Context) error {
	err := c.persist(ctx, "make the queues", func(ctx context.Context) (err error) {
		if err := c.declare(ctx); err != nil {
			return err
		}
		c.owners, err = c.js.KeyValue(ctx, c.streamName("owners"))
		return err
	})
	if err != nil {
		return err
	}
	c.members, err = joinMembers(ctx, c.bus, c.config.Stages, c.config.Fingerprint)
	return err
}

// declare makes the pipeline's bucket of owners and its queues, where they are missing.
func (c *Cluster) declare(ctx context.Context) error {
	streams := []wanted{c.declarer.bucket(jetstream.KeyValueConfig{
		Bucket:  c.streamName("owners"),
		TTL:     leaseTime,
		Storage: jetstream.MemoryStorage,
	})}
	for _, stage := range c.config.Queues {
		subject := Queue{Stage: stage}.Subject(c.config.Pipeline)
		streams = append(streams, c.declarer.stream(jetstream.StreamConfig{
			Name:      c.streamName(stage),
			Subjects:  []string{subject, subject + ".*"},
			Retention: jetstream.WorkQueuePolicy,
			Storage:   jetstream.MemoryStorage,
			Discard:   jetstream.DiscardNew,
			MaxAge:    MaxAge,
		}))
	}
	err := c.declarer.declare(ctx, streams, queueBytes)
	if lacksRoom(err) {
		advice := fmt.Sprintf("the broker has too little memory store; a pipeline needs %d streams of at least "+
			"%d MiB on each server, so raise max_memory_store, or the account's max_memory or "+
			"memory_max_stream_bytes", len(streams), leastBytes>>20)
		return refusal{advice, err}
	}
	return err
}

// repair declares the pipeline again after a failed call, since a broker forgets it when it restarts,
// and now and then, since a cluster may have gained servers. It returns when ctx ends.
func (c *Cluster) repair(ctx context.Context) {
	const shortestGap, longestGap = 250 * time.Millisecond, time.Minute
	for Sleep(ctx, shortestGap) {
		select {
		case <-c.repairs:
		case <-time.After(longestGap):
		case <-ctx.Done():
		}
		if c.persist(ctx, "make the queues again", c.declare) != nil {
			return // Watch reports a fault.
		}
	}
}

func (c *Cluster) askForRepair() {
	select {
	case c.repairs <- struct{}{}:
	default:
	}
}

func (c *Cluster) connectionChanged(connected bool) {
	c.claims.connectionChanged(connected)
	c.askForRepair()
}

// Watch blocks until the cluster meets a fault that will not clear, and returns that fault, with its
// remedy. It returns nil if ctx ends and there has been none.
func (c *Cluster) Watch(ctx context.Context) error {
	select {
	case <-c.sound.Done():
	case <-ctx.Done(): // The fault itself may have ended ctx, through a call that failed.
	}
	return context.Cause(c.sound)
}

// Bus implements Fabric.
func (c *Cluster) Bus() Bus { return c.bus }

// SetFingerprint tells workers that join from now on what this one runs.
func (c *Cluster) SetFingerprint(f Fingerprint) { c.members.setFingerprint(f) }

// Close leaves the pipeline.
func (c *Cluster) Close() {
	c.stopRepairer()
	c.repairer.Wait()
	c.members.leave()
	if c.conn.IsConnected() {
		_ = c.conn.FlushTimeout(time.Second) // An acknowledgement that is lost only repeats work.
	}
	c.conn.Close()
}
