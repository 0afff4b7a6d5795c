package link

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// leaseTime is how long a claim outlives its last renewal.
const leaseTime = 5 * time.Second

// Hold implements Fabric. A worker takes no more than its even share of a stage's claims, and gives
// up those beyond it when another worker joins.
func (c *Cluster) Hold(ctx context.Context, claim Claim, job func(context.Context) error) error {
	if !c.reserve(claim) {
		return ErrHeld
	}
	reserved := true
	defer func() {
		if reserved {
			c.unreserve(claim, false)
		}
	}()
	l := lease{cluster: c, key: claim.Stage + "." + claim.Key}
	if err := l.take(ctx); errors.Is(err, jetstream.ErrKeyExists) {
		return ErrHeld
	} else if err != nil {
		return ErrLost
	}

	work, stop := context.WithCancel(ctx)
	defer stop()
	// Renewal goes on while the job drains.
	renewing, finished := context.WithCancel(context.WithoutCancel(ctx))
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for Sleep(renewing, time.Second) {
			if !l.renew(renewing) {
				c.config.Log.Warn("lost a claim; another worker or this one will take it up", "claim", l.key)
				stop()
				return
			}
			if reserved && c.unreserve(claim, true) {
				reserved = false
				stop()
			}
		}
	})
	err := job(work)
	if err == nil && work.Err() != nil && ctx.Err() == nil {
		err = ErrLost
	}
	finished()
	renewer.Wait()
	l.release()
	return err
}

func (c *Cluster) share(claim Claim) int {
	workers := c.members.running(claim.Stage)
	return (claim.Among() + workers - 1) / workers
}

// reserve counts a claim as held here, unless this worker has its share.
func (c *Cluster) reserve(claim Claim) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if claim.Among == nil {
		return true
	} else if c.held[claim.Stage] >= c.share(claim) {
		return false
	}
	c.held[claim.Stage]++
	return true
}

// unreserve undoes reserve and reports that, but with ifSurplus only while this worker has more than its share.
func (c *Cluster) unreserve(claim Claim, ifSurplus bool) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if claim.Among == nil || ifSurplus && c.held[claim.Stage] <= c.share(claim) {
		return false
	}
	c.held[claim.Stage]--
	return true
}

// lease is a key in the bucket of owners, whose value is the owner's id.
type lease struct {
	cluster  *Cluster
	key      string
	bucket   jetstream.KeyValue
	revision uint64
	renewed  time.Time
}

func (l *lease) owner() []byte { return []byte(l.cluster.members.self.ID) }

// take makes the key, or takes up one that this worker made without hearing back. It returns
// jetstream.ErrKeyExists if another worker has it.
func (l *lease) take(ctx context.Context) (err error) {
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var entry jetstream.KeyValueEntry
	if l.bucket, err = l.cluster.js.KeyValue(ctx, l.cluster.name("owners")); err == nil {
		entry, err = l.bucket.Get(ctx, l.key)
	}
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		l.revision, err = l.bucket.Create(ctx, l.key, l.owner())
	case err != nil:
		l.cluster.repair(ctx)
	case string(entry.Value()) == string(l.owner()):
		l.revision, err = l.bucket.Update(ctx, l.key, l.owner(), entry.Revision())
	default:
		err = jetstream.ErrKeyExists
	}
	if err == nil {
		l.renewed = start
	}
	return err
}

// renew reports whether the lease can still be relied on.
func (l *lease) renew(ctx context.Context) bool {
	if l.bucket != nil {
		start := time.Now()
		attempt, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if revision, err := l.bucket.Update(attempt, l.key, l.owner(), l.revision); err == nil {
			l.revision, l.renewed = revision, start
			return true
		}
	}
	return time.Since(l.renewed) < leaseTime && !errors.Is(l.take(ctx), jetstream.ErrKeyExists)
}

// release lets another worker take over at once, and not when the key expires.
func (l *lease) release() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if l.bucket != nil {
		_ = l.bucket.Delete(ctx, l.key, jetstream.LastRevision(l.revision))
	}
}
