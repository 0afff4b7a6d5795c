package link

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Hold implements Fabric. A worker takes no more than its even share of a stage's claims, and gives
// up those beyond it when another worker joins.
//
// The job goes on through a broker's restart or absence that is shorter than the lease. After a longer
// one the job ends, since another worker may have the claim, but this one is first in line for it.
func (c *Cluster) Hold(ctx context.Context, claim Claim, job func(context.Context) error) error {
	if err := c.claims.reserve(claim, c.members.running(claim.Stage)); err != nil {
		return err
	}
	defer c.claims.unreserve(claim)
	l, err := c.take(ctx, claim)
	if err != nil {
		return err
	}
	defer l.release()

	work, stop := context.WithCancel(ctx)
	defer stop()
	// Renewal goes on while the job drains.
	renewing, stopRenewing := context.WithCancel(context.WithoutCancel(ctx))
	var renewer sync.WaitGroup
	defer renewer.Wait()
	defer stopRenewing()
	renewer.Go(func() { c.keep(renewing, claim, l, stop) })

	err = job(work)
	cutShort := work.Err() != nil && ctx.Err() == nil
	if cutShort && (err == nil || errors.Is(err, context.Canceled)) {
		return ErrLost
	}
	return err
}

// take returns a claim's lease, or ErrHeld or ErrLost.
func (c *Cluster) take(ctx context.Context, claim Claim) (*lease, error) {
	if c.sound.Err() != nil || c.ready() != nil {
		return nil, ErrLost
	}
	l := &lease{bucket: c.owners, key: claim.key(), owner: c.members.id, failed: c.askForRepair}
	err := l.take(ctx, c.claims.mayTakeVacant(claim))
	switch {
	case err == nil, errors.Is(err, ErrHeld):
		c.claims.setLapsed(claim, false)
		c.leasing.note(nil)
		return l, err
	case ctx.Err() == nil && !errors.Is(err, errVacant):
		c.leasing.note(err)
	}
	return nil, ErrLost
}

// keep renews a lease until ctx ends. It calls stop when the claim is lost, or is to be handed over.
func (c *Cluster) keep(ctx context.Context, claim Claim, l *lease, stop func()) {
	for Sleep(ctx, renewEvery) {
		err := l.renew(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			stop()
			c.claims.setLapsed(claim, !errors.Is(err, ErrHeld))
			c.config.Log.Warn("lost a claim; another worker or this one will take it up", "claim", l.key, "cause", err)
			return
		}
		if c.claims.shed(claim, c.members.running(claim.Stage)) {
			stop()
		}
	}
}

func (claim Claim) key() string { return claim.Stage + "." + claim.Key }

// share returns the most claims like this one that one of so many workers may hold.
func (claim Claim) share(workers int) int { return (claim.Among() + workers - 1) / workers }

// claimTable knows the claims of this process, by key. It is safe for concurrent use.
type claimTable struct {
	mutex sync.Mutex
	// reserved has the claims that are held or being taken. Those that are true count towards a share.
	reserved map[string]bool
	// counted is the number of such claims, by stage.
	counted map[string]int
	// lapsed has the claims whose leases ran out here, and that no other worker is known to have taken.
	lapsed map[string]bool
	// away is set while the broker is out of reach, and back is when it last returned.
	away bool
	back time.Time
}

func newClaimTable() *claimTable {
	return &claimTable{reserved: map[string]bool{}, counted: map[string]int{}, lapsed: map[string]bool{}}
}

// reserve notes a claim as this process's. It fails with ErrHeld if the claim is for one of the
// stage's other workers, and with ErrLost if another job here has to end first.
func (t *claimTable) reserve(claim Claim, workers int) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if _, taken := t.reserved[claim.key()]; taken {
		return ErrLost
	}
	shared := claim.Among != nil
	if shared && t.counted[claim.Stage] >= claim.share(workers) {
		if workers == 1 {
			return ErrLost
		}
		return ErrHeld
	}
	t.reserved[claim.key()] = shared
	if shared {
		t.counted[claim.Stage]++
	}
	return nil
}

func (t *claimTable) unreserve(claim Claim) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.reserved[claim.key()] {
		t.counted[claim.Stage]--
	}
	delete(t.reserved, claim.key())
}

// shed reports whether a claim is beyond this worker's share, and then counts it no more.
func (t *claimTable) shed(claim Claim, workers int) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !t.reserved[claim.key()] || t.counted[claim.Stage] <= claim.share(workers) {
		return false
	}
	t.reserved[claim.key()] = false
	t.counted[claim.Stage]--
	return true
}

func (t *claimTable) setLapsed(claim Claim, lapsed bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if lapsed {
		t.lapsed[claim.key()] = true
	} else {
		delete(t.lapsed, claim.key())
	}
}

func (t *claimTable) connectionChanged(connected bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.away = !connected
	t.back = time.Now()
}

// mayTakeVacant reports whether a missing key means that a claim is free. A broker that restarts
// forgets the keys of owners that are still at work, so they get one lease's time to write them again.
func (t *claimTable) mayTakeVacant(claim Claim) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.lapsed[claim.key()] || !t.away && time.Since(t.back) >= leaseTime
}
