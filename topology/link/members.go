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

// differences returns the names of the things on which two fingerprints disagree, sorted.
func (f Fingerprint) differences(other Fingerprint) []string {
	names := slices.Concat(slices.Collect(maps.Keys(f)), slices.Collect(maps.Keys(other)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return f[name] == other[name] })
}

// ErrMismatch means that a worker would give other results than those that already run.
var ErrMismatch = errors.New(
	"give it the same file and model as theirs, stop them first, or give this pipeline another name")

// member is what a worker says of itself, every renewEvery and whenever it hears of a new worker.
type member struct {
	ID string
	// Name tells an operator which process it is.
	Name        string
	Stages      []string
	Fingerprint Fingerprint
	// Joined is set once the worker has passed its own check, and Leaving when it stops.
	Joined, Leaving bool
	heard           time.Time
}

const presence Topic[member] = "members"

// answerTime is how long a new worker listens for the others.
const answerTime = 300 * time.Millisecond

// silentKept is how long a worker that has fallen silent is still listed.
const silentKept = 10 * time.Minute

// members knows the workers of a pipeline. It is safe for concurrent use.
type members struct {
	bus Bus
	// id is this worker's.
	id string

	mutex  sync.Mutex
	self   member
	others map[string]member
	// echoed is when the broker last passed this worker's announcement back to it.
	echoed time.Time

	unsubscribe   func()
	announcer     sync.WaitGroup
	stopAnnouncer context.CancelFunc
}

// joinMembers listens for the other workers, and stays if its fingerprint is theirs.
func joinMembers(ctx context.Context, bus Bus, stages []string, f Fingerprint) (m *members, err error) {
	m = &members{bus: bus, id: rand.Text(), others: map[string]member{}, echoed: time.Now()}
	m.self = member{ID: m.id, Name: processName(), Stages: stages, Fingerprint: f}
	m.unsubscribe, err = presence.Subscribe(bus, m.hear)
	if err != nil {
		return nil, err
	}
	m.announce(nil)
	var life context.Context
	life, m.stopAnnouncer = context.WithCancel(context.WithoutCancel(ctx))
	m.announcer.Go(func() {
		for Sleep(life, renewEvery) {
			m.announce(nil)
		}
	})

	if !Sleep(ctx, answerTime) {
		m.leave()
		return nil, ctx.Err()
	}
	if err := m.check(); err != nil {
		m.leave()
		return nil, err
	}
	m.announce(func(self *member) { self.Joined = true })
	return m, nil
}

func (m *members) leave() {
	m.stopAnnouncer()
	m.announcer.Wait()
	m.unsubscribe()
	m.announce(func(self *member) { self.Leaving = true })
}

// announce tells the others of this worker, after an optional change.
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
	if other.ID == m.id {
		m.echoed = time.Now()
		maps.DeleteFunc(m.others, func(_ string, other member) bool { return time.Since(other.heard) > silentKept })
		return
	}
	if other.Leaving {
		delete(m.others, other.ID)
		return
	}
	if _, known := m.others[other.ID]; !known {
		presence.Publish(m.bus, m.self)
	}
	other.heard = time.Now()
	m.others[other.ID] = other
}

// check passes if one of the workers that decide has this worker's fingerprint. One is enough, because
// after a reload they differ for a while.
func (m *members) check() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var differences []string
	for _, decider := range m.deciders() {
		differences = m.self.Fingerprint.differences(decider.Fingerprint)
		if len(differences) == 0 {
			return nil
		}
	}
	parts := strings.Join(differences, " and ")
	return fmt.Errorf("this worker differs from the running ones in its %s: %w", parts, ErrMismatch)
}

// deciders returns the workers that have joined, or else the starting worker with the lowest id. The
// caller holds the mutex.
func (m *members) deciders() []member {
	var joined []member
	lowest := m.self
	for _, other := range m.others {
		if other.Joined {
			joined = append(joined, other)
		}
		if other.ID < lowest.ID {
			lowest = other
		}
	}
	if len(joined) == 0 {
		return []member{lowest}
	}
	return joined
}

// running counts the live workers that run a stage, this one included.
func (m *members) running(stage string) int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	count := 1
	for _, other := range m.others {
		if other.Joined && time.Since(other.heard) <= memberTime && slices.Contains(other.Stages, stage) {
			count++
		}
	}
	return count
}
