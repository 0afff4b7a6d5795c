package ingest

import (
	"context"

	"golang.org/x/sync/semaphore"

	"mien/codecs"
)

const (
	// bytesPerWorker is the budget for each of detect's workers.
	bytesPerWorker = 12 << 20
	// A file's picture counts as largestCharge at most, so each worker has room for two of any size.
	largestCharge = bytesPerWorker / 2
	// A camera's picture counts as cameraCharge, so each worker has three in work. More would only add delay.
	cameraCharge = bytesPerWorker / 3
)

// budget bounds the pictures between decode and detect, over all streams. It serves them in the order
// of asking. Without room a file waits, and a camera's packets grow stale and are dropped.
type budget struct{ free *semaphore.Weighted }

func newBudget(workers int) budget {
	return budget{semaphore.NewWeighted(int64(workers) * bytesPerWorker)}
}

// charge waits for room for a file's picture, which keeps that room until it is released.
func (b budget) charge(p *codecs.Picture) {
	size := int64(min(p.Bytes(), largestCharge))
	_ = b.free.Acquire(context.Background(), size) // Detect always releases what it holds.
	p.OnRelease(func() { b.free.Release(size) })
}

// Acquire implements decode.Turns. A camera asks before it decodes, and so drops packets, not pictures.
func (b budget) Acquire(ctx context.Context, turns int64) error {
	return b.free.Acquire(ctx, turns*cameraCharge)
}

// Release implements decode.Turns.
func (b budget) Release(turns int64) { b.free.Release(turns * cameraCharge) }
