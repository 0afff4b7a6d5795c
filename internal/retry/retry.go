// Package retry says how Mien tries again: for as long as it takes, with pauses that double and are
// spread at random, so that many workers or cameras do not all come back at the same moment.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Pauses returns pauses that grow from about first to about longest.
func Pauses(first, longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval:     first,
		MaxInterval:         longest,
		Multiplier:          2,
		RandomizationFactor: 0.25,
	}
}

// Do calls attempt until it succeeds, fails with a backoff.Permanent error, or ctx ends.
func Do(ctx context.Context, pauses backoff.BackOff, attempt func() error) error {
	operation := func() (struct{}, error) { return struct{}{}, attempt() }
	_, err := backoff.Retry(ctx, operation, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return err
}
