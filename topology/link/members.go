package link

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// Fingerprint has a digest of each thing that all of a pipeline's workers must agree on.
type Fingerprint map[string]string

// ErrMismatch means that a worker would give other results than those that already run.
var ErrMismatch = errors.New("give it the same file and model as theirs, stop them first, or give this pipeline another name")

// member is what a worker says of itself, each second and whenever it hears of a new one.
type member struct {
	ID          string
	Stages      []string
	Fingerprint Fingerprint
	// Joined is set once the worker has passed its own check, and Leaving when it stops.
	Joined, Leaving bool
	heard           time.Time
}

const presence Topic[member] = "members"

// members knows the live workers of a pipeline.
type members struct {
	bus    Bus
	mutex  sync.Mutex
	self   member
	others map[string]member
}

// joinMembers listens for the other workers, and stays if its fingerprint is theirs.
func joinMembers(ctx context.Context, bus Bus, stages []string, f Fingerprint) (m *members, leave func(), err error) {
	const answerTime = 300 * time.Millisecond
	m = &members{bus: bus, self: member{ID: rand.Text(), Stages: stages, Fingerprint: f}, others: map[string]member{}}
	unsubscribe, err := presence.Subscribe(bus, m.hear)
	if err != nil {
		return nil, nil, err
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	var announcer sync.WaitGroup
	announcer.Go(func() {
		for m.announce(nil); Sleep(life, time.Second); {
			m.announce(nil)
		}
	})
	leave = func() {
		stop()
		announcer.Wait()
		unsubscribe()
		m.announce(func(self *member) { self.Leaving = true })
	}
	if err = context.Canceled; Sleep(ctx, answerTime) {
		err = m.check()
	}
	if err != nil {
		leave()
		return nil, nil, err
	}
	m.announce(func(self *member) { self.Joined = true })
	return m, leave, nil
}

func (m *members) announce(change func(*member)) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if change != nil {
		change(&m.self)
	}
	presence.Publish(m.bus, m.self)
}

func (m *members) setFingerprint(f Fingerprint) {
	m.announce(func(self *member) { self.Fingerprint = f })
}

func (m *members) hear(other member, _ func(any)) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if _, known := m.others[other.ID]; other.Leaving || other.ID == m.self.ID {
		delete(m.others, other.ID)
		return
	} else if !known {
		presence.Publish(m.bus, m.self)
	}
	other.heard = time.Now()
	m.others[other.ID] = other
}

// check passes if one of the workers that count has this one's fingerprint: after a reload they
// differ for a while. Those that have joined count, or else those that are starting with a lower id.
func (m *members) check() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	all := slices.Collect(maps.Values(m.others))
	peers := slices.DeleteFunc(slices.Clone(all), func(o member) bool { return !o.Joined })
	if len(peers) == 0 {
		peers = []member{slices.MinFunc(append(all, m.self), func(a, b member) int { return strings.Compare(a.ID, b.ID) })}
	}
	if slices.ContainsFunc(peers, func(o member) bool { return maps.Equal(o.Fingerprint, m.self.Fingerprint) }) {
		return nil
	}
	differing := slices.DeleteFunc(slices.Sorted(maps.Keys(m.self.Fingerprint)), func(part string) bool {
		return peers[0].Fingerprint[part] == m.self.Fingerprint[part]
	})
	return fmt.Errorf("this worker differs from the running ones in its %s: %w", strings.Join(differing, " and "), ErrMismatch)
}

// running counts the live workers that run a stage, this one included.
func (m *members) running(stage string) int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	maps.DeleteFunc(m.others, func(_ string, o member) bool { return time.Since(o.heard) > leaseTime-time.Second })
	count := 1
	for _, other := range m.others {
		if other.Joined && slices.Contains(other.Stages, stage) {
			count++
		}
	}
	return count
}
