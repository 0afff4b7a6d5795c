package link

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go/jetstream"

	"mien/internal/retry"
)

const (
	// leaseTime is how long the broker keeps a claim after its last renewal.
	leaseTime = 5 * time.Second
	// renewEvery is the time between a worker's renewals, and between its announcements.
	renewEvery = leaseTime / 5
	// trustTime is how long an owner relies on a renewal. The rest of the lease is for its job to end.
	trustTime = leaseTime - renewEvery/2
	// memberTime is how long a silent worker counts. It ends before the worker's leases do, so that the
	// others' shares have grown by then.
	memberTime = leaseTime - renewEvery
)

var (
	errVacant  = errors.New("the claim's last owner may still come back for it")
	errExpired = fmt.Errorf("the lease was not renewed within %v", trustTime)
)

// lease is a key in the bucket of owners, whose value is the owner's id. It serves one goroutine at a time.
//
// Each write follows a read of the key, and names the revision that was read. A revision that is
// remembered proves nothing: a broker that restarts counts from 1 again.
type lease struct {
	bucket     jetstream.KeyValue
	key, owner string
	// failed is called when the broker does not serve a call.
	failed func()
	// trusted is when the owner must stop relying on the lease.
	trusted time.Time
}

// take makes the key, or takes up one that this worker made without hearing back. It fails with ErrHeld
// if another worker has the key, and with errVacant if nobody has and mayCreate is not set.
func (l *lease) take(ctx context.Context, mayCreate bool) error {
	err := l.write(ctx, mayCreate)
	if errors.Is(err, jetstream.ErrKeyExists) || errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
		// Someone wrote between the read and the write. A second read tells who.
		return l.write(ctx, mayCreate)
	}
	return err
}

// renew keeps trying for as long as the lease can be relied on. After an error the lease is lost. A lease
// that ran out is never renewed, since another worker may have had the claim in between.
func (l *lease) renew(ctx context.Context) error {
	if time.Now().After(l.trusted) {
		return errExpired
	}
	ctx, cancel := context.WithDeadlineCause(ctx, l.trusted, errExpired)
	defer cancel()
	return retry.Do(ctx, brokerPauses(), func() error {
		err := l.write(ctx, true)
		if errors.Is(err, ErrHeld) {
			return backoff.Permanent(err)
		}
		return err
	})
}

func (l *lease) write(ctx context.Context, mayCreate bool) error {
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	revision, err := l.read(ctx)
	vacant := errors.Is(err, jetstream.ErrKeyNotFound)
	switch {
	case errors.Is(err, ErrHeld):
		return err
	case vacant && !mayCreate:
		return errVacant
	case vacant:
		_, err = l.bucket.Create(ctx, l.key, []byte(l.owner))
	case err == nil:
		_, err = l.bucket.Update(ctx, l.key, []byte(l.owner), revision)
	}
	if err != nil {
		l.failed()
		return err
	}
	l.trusted = start.Add(trustTime)
	return nil
}

// read returns the key's revision, or ErrHeld if the key is another worker's.
func (l *lease) read(ctx context.Context) (revision uint64, err error) {
	entry, err := l.bucket.Get(ctx, l.key)
	if err != nil {
		return 0, err
	}
	if string(entry.Value()) != l.owner {
		return 0, ErrHeld
	}
	return entry.Revision(), nil
}

// release deletes the key if it is still this worker's, so that another need not wait for it to expire.
func (l *lease) release() {
	ctx, cancel := context.WithTimeout(context.Background(), renewEvery)
	defer cancel()
	if revision, err := l.read(ctx); err == nil {
		_ = l.bucket.Delete(ctx, l.key, jetstream.LastRevision(revision)) // If that fails, the key expires.
	}
}
