package link

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var folderClaim = Claim{Stage: "sinks", Key: "folder"}

func tryToHold(t *testing.T, c *Cluster, claim Claim) error {
	return c.Hold(t.Context(), claim, func(context.Context) error { return nil })
}

// heldJob is a job that holds a claim until it is finished, or its context ends.
type heldJob struct {
	t        *testing.T
	ctx      context.Context
	finished chan struct{}
	// result gets what Hold returns.
	result chan error
}

// startJob waits until a worker has a claim.
func startJob(t *testing.T, c *Cluster, claim Claim) *heldJob {
	j := &heldJob{t: t, finished: make(chan struct{}), result: make(chan error, 1)}
	started := make(chan context.Context, 1)
	var holder sync.WaitGroup
	t.Cleanup(holder.Wait)
	holder.Go(func() {
		for ran := false; !ran && Sleep(t.Context(), 10*time.Millisecond); {
			err := c.Hold(t.Context(), claim, func(ctx context.Context) error {
				ran = true
				started <- ctx
				select {
				case <-j.finished:
				case <-ctx.Done():
				}
				return ctx.Err()
			})
			if ran {
				j.result <- err
			}
		}
	})
	j.ctx = next(t, started)
	return j
}

func (j *heldJob) finish() {
	close(j.finished)
	require.NoError(j.t, next(j.t, j.result))
}

// ownerOf returns the id in a claim's key, or "".
func ownerOf(t *testing.T, c *Cluster, claim Claim) string {
	entry, err := c.owners.Get(t.Context(), claim.key())
	if err != nil {
		return ""
	}
	return string(entry.Value())
}

func TestClaimHasOneOwnerAtATime(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	first, second := joined(t, b.config()), joined(t, b.config())
	job := startJob(t, first, folderClaim)
	require.ErrorIs(t, tryToHold(t, second, folderClaim), ErrHeld)
	require.ErrorIs(t, tryToHold(t, first, folderClaim), ErrLost, "no other process has it")
	job.finish()
	require.Empty(t, ownerOf(t, first, folderClaim))

	broken := errors.New("broken")
	require.Equal(t, broken, second.Hold(t.Context(), folderClaim, func(context.Context) error { return broken }))
}

func TestWorkersThatRaceNeverShareAClaim(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	workers := []*Cluster{joined(t, b.config()), joined(t, b.config()), joined(t, b.config())}
	var inside, overlaps, turns atomic.Int64
	var racers sync.WaitGroup
	ctx := bounded(t)
	for _, worker := range workers {
		racers.Go(func() {
			for turns.Load() < 100 && Sleep(ctx, time.Millisecond) {
				_ = worker.Hold(ctx, folderClaim, func(context.Context) error {
					overlaps.Add(inside.Add(1) - 1)
					time.Sleep(time.Millisecond)
					inside.Add(-1)
					turns.Add(1)
					return nil
				})
			}
		})
	}
	racers.Wait()
	require.GreaterOrEqual(t, turns.Load(), int64(100))
	require.Zero(t, overlaps.Load())
}

func TestDeadOwnerIsTakenOverAndALiveOneIsNot(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	live, standby := joined(t, b.config()), joined(t, b.config())
	kept := Claim{Stage: "decode", Key: "camera"}
	job := startJob(t, live, kept)
	_, err := standby.owners.Create(t.Context(), folderClaim.key(), []byte("a worker that died"))
	require.NoError(t, err)
	require.ErrorIs(t, tryToHold(t, standby, folderClaim), ErrHeld)

	startJob(t, standby, folderClaim).finish()
	require.ErrorIs(t, tryToHold(t, standby, kept), ErrHeld)
	job.finish()
}

func TestOwnerThatWasReplacedEndsItsJobAndLeavesTheKey(t *testing.T) {
	t.Parallel()
	worker := joined(t, startBroker(t, withJetStream).config())
	job := startJob(t, worker, folderClaim)
	_, err := worker.owners.PutString(t.Context(), folderClaim.key(), "next")
	require.NoError(t, err)
	require.ErrorIs(t, next(t, job.result), ErrLost)
	require.Equal(t, "next", ownerOf(t, worker, folderClaim))
}

func TestLeaseLeavesAnotherOwnersKeyOfTheSameRevision(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	worker := joined(t, b.patient())
	old, err := worker.take(t.Context(), folderClaim)
	require.NoError(t, err)

	b.stop()
	require.Error(t, old.write(t.Context(), true))
	b.start(withJetStream)
	successor := joined(t, b.patient())
	revision, err := successor.owners.Create(t.Context(), folderClaim.key(), []byte("next"))
	require.NoError(t, err)
	require.EqualValues(t, 1, revision, "as the old owner's was")
	eventually(t, "the old owner is back", worker.conn.IsConnected)

	old.trusted = time.Now().Add(giveUp)
	require.ErrorIs(t, old.renew(t.Context()), ErrHeld)
	old.release()
	require.Equal(t, "next", ownerOf(t, successor, folderClaim))
}

func TestLeaseThatRanOutInAFreezeIsNotRenewed(t *testing.T) {
	t.Parallel()
	worker := joined(t, startBroker(t, withJetStream).config())
	l, err := worker.take(t.Context(), folderClaim)
	require.NoError(t, err)
	require.NoError(t, l.renew(t.Context()))
	l.trusted = l.trusted.Add(-leaseTime)
	require.ErrorIs(t, l.renew(t.Context()), errExpired)
}

func TestOwnerKeepsItsClaimThroughARestart(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	owner, standby := joined(t, b.patient()), joined(t, b.patient())
	job := startJob(t, owner, folderClaim)
	b.restart(withJetStream)
	eventually(t, "the standby finds the claim held again", func() bool {
		err := tryToHold(t, standby, folderClaim)
		require.Error(t, err, "the standby took the claim")
		return errors.Is(err, ErrHeld)
	})
	job.finish()
}

func TestOwnerIsFirstInLineAfterALongAbsence(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	owner, standby := joined(t, b.patient()), joined(t, b.patient())
	job := startJob(t, owner, folderClaim)
	b.stop()
	require.ErrorIs(t, next(t, job.result), ErrLost)
	require.ErrorIs(t, tryToHold(t, standby, folderClaim), ErrLost)

	b.start(withJetStream)
	b.streamInfo("KV_mien_p_owners")
	eventually(t, "the standby is back", standby.conn.IsConnected)
	require.ErrorIs(t, tryToHold(t, standby, folderClaim), ErrLost)
	startJob(t, owner, folderClaim).finish()
}

func TestWorkersShareClaimsEvenly(t *testing.T) {
	t.Parallel()
	const claims = 6
	b := startBroker(t, withJetStream)
	work := func() (held *atomic.Int64, leave func()) {
		worker, err := Join(bounded(t), b.config())
		require.NoError(t, err)
		held = new(atomic.Int64)
		ctx, stop := context.WithCancel(t.Context())
		var holders sync.WaitGroup
		for i := range claims {
			claim := Claim{Stage: "infer", Key: strconv.Itoa(i), Among: func() int { return claims }}
			holders.Go(func() {
				for Sleep(ctx, 20*time.Millisecond) {
					_ = worker.Hold(ctx, claim, func(ctx context.Context) error {
						held.Add(1)
						defer held.Add(-1)
						<-ctx.Done()
						return nil
					})
				}
			})
		}
		leave = sync.OnceFunc(func() {
			stop()
			holders.Wait()
			worker.Close()
		})
		t.Cleanup(leave)
		return held, leave
	}
	first, _ := work()
	eventually(t, "one worker has all", func() bool { return first.Load() == claims })
	second, leave := work()
	eventually(t, "each has half", func() bool { return first.Load() == claims/2 && second.Load() == claims/2 })
	leave()
	eventually(t, "the first has all again", func() bool { return first.Load() == claims })
}

func TestClaimTableShedsOnlyTheSurplus(t *testing.T) {
	table := newClaimTable()
	claim := func(i int) Claim { return Claim{Stage: "s", Key: strconv.Itoa(i), Among: func() int { return 5 }} }
	for i := range 5 {
		require.NoError(t, table.reserve(claim(i), 1))
	}
	require.ErrorIs(t, table.reserve(claim(5), 1), ErrLost, "there is no other worker to have it")
	var shed []bool
	for _, i := range []int{0, 0, 1, 2} {
		shed = append(shed, table.shed(claim(i), 2))
	}
	require.Equal(t, []bool{true, false, true, false}, shed)
	table.unreserve(claim(0))
	require.ErrorIs(t, table.reserve(claim(0), 2), ErrHeld)
	table.unreserve(claim(2))
	require.NoError(t, table.reserve(claim(0), 2))
}
