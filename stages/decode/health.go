package decode

import (
	"sync/atomic"
	"time"
)

// State is how a camera is doing.
type State string

// A camera is Connecting until it is first up or down. It is Up while frames arrive that decode, and Down while it
// is being tried again. Once it has Failed, it is not tried until the topology is reloaded.
const (
	Connecting State = "connecting"
	Up         State = "up"
	Down       State = "down"
	Failed     State = "failed"
)

// Health is a camera's state, with when that began.
type Health struct {
	State State     `json:"state"`
	Since time.Time `json:"since"`
	// Cause is the latest reason for which it is down or has failed. It holds no part of the camera's URL.
	Cause string `json:"cause,omitempty"`
}

// Counts account for every frame that a camera sent: Received is Analysed + Skipped + Dropped and
// those on their way. Skipped frames were not wanted; dropped ones were.
type Counts struct {
	Received, Analysed, Skipped, Dropped atomic.Int64
	// WasUp is set once the camera has been up, and Refused while its password is not accepted.
	WasUp, Refused atomic.Bool

	health atomic.Pointer[Health]
}

// Health returns the camera's. It is safe for concurrent use.
func (c *Counts) Health() Health {
	c.health.CompareAndSwap(nil, &Health{State: Connecting, Since: time.Now()})
	return *c.health.Load()
}

// SetHealth reports whether the state or its cause is new. It is for one goroutine at a time.
func (c *Counts) SetHealth(state State, cause string) (changed bool) {
	old := c.Health()
	next := Health{State: state, Since: old.Since, Cause: cause}
	if state != old.State {
		next.Since = time.Now()
	}
	if state == Up {
		c.WasUp.Store(true)
	}
	c.health.Store(&next)
	return state != old.State || cause != old.Cause
}
