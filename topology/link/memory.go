package link

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

// Faults say how badly a Memory broker behaves.
type Faults struct {
	// Lose is the chance that a message of the bus, or an acknowledgement, is lost.
	Lose float64
	// LoseWork is the chance that a message is lost from a queue, with no sign.
	LoseWork float64
	// Double is the chance that any message comes twice.
	Double float64
	// Delay is the longest that a message is on its way. Messages overtake each other within it.
	Delay time.Duration
}

// Memory is a broker in memory that loses, doubles, delays and reorders messages, for tests of what runs
// on a Fabric. Under testing/synctest its minutes take milliseconds.
type Memory struct {
	faults Faults

	mutex         sync.Mutex
	random        *rand.Rand
	queues        map[Queue]*memoryQueue
	owners        map[string]*memoryLease
	subscriptions map[*memorySubscription]bool
}

// NewMemory returns a broker whose faults follow from a seed.
func NewMemory(seed uint64, faults Faults) *Memory {
	return &Memory{
		faults:        faults,
		random:        rand.New(rand.NewPCG(seed, 0)),
		queues:        map[Queue]*memoryQueue{},
		owners:        map[string]*memoryLease{},
		subscriptions: map[*memorySubscription]bool{},
	}
}

// Restart forgets all work and all owners, as a broker does that keeps them in memory.
func (m *Memory) Restart() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	clear(m.owners)
	for _, queue := range m.queues {
		queue.forget()
	}
}

// transmit calls arrive later: once, twice, or with the chance lose not at all.
func (m *Memory) transmit(lose float64, arrive func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.random.Float64() < lose {
		return
	}
	copies := 1
	if m.random.Float64() < m.faults.Double {
		copies = 2
	}
	for range copies {
		time.AfterFunc(time.Duration(m.random.Float64()*float64(m.faults.Delay)), arrive)
	}
}

// Peer is one process's Fabric on a Memory broker.
type Peer struct {
	broker *Memory

	mutex sync.Mutex
	dead  bool
	// thaws is when a frozen peer goes on.
	thaws time.Time
}

// Connect returns the fabric of a new process.
func (m *Memory) Connect() *Peer { return &Peer{broker: m} }

// Kill cuts the process off at once: nothing that it does from now on reaches the broker.
func (p *Peer) Kill() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.dead = true
}

// Freeze holds up all that the process sends and receives for a while, as SIGSTOP would.
func (p *Peer) Freeze(d time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.thaws = time.Now().Add(d)
}

// alive waits while the process is frozen, and reports whether it has not been killed.
func (p *Peer) alive() bool {
	for {
		p.mutex.Lock()
		dead := p.dead
		frozen := time.Until(p.thaws)
		p.mutex.Unlock()
		if dead || frozen <= 0 {
			return !dead
		}
		time.Sleep(frozen)
	}
}

type memoryLease struct {
	owner   *Peer
	expires time.Time
}

// Hold implements Fabric. The first to ask gets a claim: claims are not shared out evenly.
func (p *Peer) Hold(ctx context.Context, claim Claim, job func(context.Context) error) error {
	key := claim.Stage + "." + claim.Key
	if !p.lease(key, leaseTime) {
		return ErrHeld
	}
	work, stop := context.WithCancel(ctx)
	defer stop()
	renewing, finished := context.WithCancel(context.Background())
	var renewer sync.WaitGroup
	renewer.Go(func() {
		defer stop()
		for Sleep(renewing, leaseTime/5) {
			if !p.lease(key, leaseTime) {
				return
			}
		}
	})
	err := job(work)
	if err == nil && work.Err() != nil && ctx.Err() == nil {
		err = ErrLost
	}
	finished()
	renewer.Wait()
	p.lease(key, 0)
	return err
}

// lease makes this process a key's owner for so long, unless another process is.
func (p *Peer) lease(key string, length time.Duration) bool {
	if !p.alive() {
		return false
	}
	p.broker.mutex.Lock()
	defer p.broker.mutex.Unlock()
	if current := p.broker.owners[key]; current != nil && current.owner != p && time.Now().Before(current.expires) {
		return false
	}
	p.broker.owners[key] = &memoryLease{p, time.Now().Add(length)}
	return true
}
