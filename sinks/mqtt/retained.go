package mqtt

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"mien/internal/retry"
)

// retained has the newest message of each retained topic. A slow broker gets only those, so nothing queues up.
type retained struct {
	wake chan struct{}

	mutex  sync.Mutex
	newest map[string][]byte
	// due has the topics whose newest message the broker lacks.
	due map[string]bool
}

type retain func(ctx context.Context, topic string, payload []byte) error

func newRetained() *retained {
	return &retained{wake: make(chan struct{}, 1), newest: map[string][]byte{}, due: map[string]bool{}}
}

func (r *retained) has(topic string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.newest[topic] != nil
}

func (r *retained) set(topic string, payload []byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !bytes.Equal(r.newest[topic], payload) {
		r.newest[topic] = payload
		r.markDue(topic)
	}
}

// replace sets every topic that starts with a prefix.
func (r *retained) replace(prefix string, payload []byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for topic := range r.newest {
		if strings.HasPrefix(topic, prefix) {
			r.newest[topic] = payload
			r.markDue(topic)
		}
	}
}

// again has every topic published once more.
func (r *retained) again() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for topic := range r.newest {
		r.markDue(topic)
	}
}

func (r *retained) markDue(topic string) {
	r.due[topic] = true
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// run publishes what is due until ctx ends.
func (r *retained) run(ctx context.Context, send retain) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.wake:
			_ = retry.Do(ctx, retry.Pauses(100*time.Millisecond, 5*time.Second), func() error { return r.publish(ctx, send) })
		}
	}
}

// publish sends each topic that is due. One that fails stays due.
func (r *retained) publish(ctx context.Context, send retain) (failure error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, topic := range slices.Sorted(maps.Keys(r.due)) {
		payload := r.newest[topic]
		delete(r.due, topic)
		r.mutex.Unlock()
		err := send(ctx, topic, payload)
		r.mutex.Lock()
		if err != nil {
			r.due[topic] = true
			failure = err
		}
	}
	return failure
}
