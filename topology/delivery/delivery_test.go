package delivery_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/topology/link"
)

const fileLength = 30

// pipeline is a world with a process for each role, and a standby for the sinks.
type pipeline struct {
	*world
	roles   []role
	running []*process
	ended   chan codecs.Outcome
}

// The places of the roles.
const (
	pool = iota
	ordered
	sinks
	standby
	ingest
)

func newPipeline(t *testing.T, seed uint64, faults link.Faults) *pipeline {
	p := &pipeline{world: &world{t: t, broker: link.NewMemory(seed, faults)}, ended: make(chan codecs.Outcome, 100)}
	p.roles = []role{(*process).runPool, (*process).runCounter, (*process).runSinks, (*process).runSinks, sources(fileLength, p.ended)}
	for _, run := range p.roles {
		p.running = append(p.running, p.start(run))
		time.Sleep(time.Millisecond) // so that the first sinks worker is the owner
	}
	return p
}

func (p *pipeline) replace(i int) { p.running[i] = p.start(p.roles[i]) }

func (p *pipeline) restartBroker() {
	p.broker.Restart()
	for _, process := range p.all {
		if sender := process.sender.Load(); sender != nil {
			sender.Reconnected()
		}
	}
}

// strike does one bad thing.
func (p *pipeline) strike(random *rand.Rand) {
	i := random.IntN(len(p.running))
	switch victim := p.running[i]; random.IntN(8) {
	case 0:
		p.restartBroker()
	case 1, 2:
		victim.peer.Freeze(time.Duration(random.Float64() * float64(12*time.Second)))
	case 3:
		victim.stop()
		p.replace(i)
	default:
		victim.kill(random.IntN(2) == 0)
		p.replace(i)
	}
}

// finish waits for the file to end, stops all, and checks what is stored. It returns the time that the file took.
func (p *pipeline) finish(t *testing.T) time.Duration {
	start := time.Now()
	var outcome codecs.Outcome
	select {
	case outcome = <-p.ended:
	case <-time.After(time.Hour):
	}
	took := time.Since(start)
	before, _ := p.stored("camera")
	flows := false
	for waited := 0; !flows && waited < 600; waited++ {
		time.Sleep(time.Second)
		now, _ := p.stored("camera")
		flows = len(now) > len(before)
	}
	p.stopAll()
	require.Equal(t, codecs.Complete, outcome.Status)
	require.True(t, flows, "the camera goes on")

	frames, windows := p.stored("file")
	require.Len(t, frames, fileLength)
	for i, f := range frames {
		require.Equal(t, []int{i, i + 1}, []int{int(f.Index), f.Width}, "each frame once, in order, with the state of one unbroken run")
	}
	require.Equal(t, []int{7, 7, 7, 7, 2}, windows)

	frames, windows = p.stored("camera")
	counted := 0
	for _, n := range windows {
		counted += n
	}
	require.Equal(t, len(frames), counted, "each stored frame is in one stored window")
	for i := 1; i < len(frames); i++ {
		require.Greater(t, frames[i].Index, frames[i-1].Index)
	}
	return took
}

func TestSeededSchedulesOfFaultsChangeNoRow(t *testing.T) {
	for seed := range uint64(1000) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 1))
				p := newPipeline(t, seed, link.Faults{
					Lose:     0.3 * random.Float64(),
					LoseWork: 0.002 * float64(random.IntN(2)),
					Double:   0.3 * random.Float64(),
					Delay:    time.Duration(random.Float64() * float64(400*time.Millisecond)),
				})
				for range random.IntN(5) {
					time.Sleep(time.Duration(random.Float64() * float64(4*time.Second)))
					p.strike(random)
				}
				p.finish(t)
			})
		})
	}
}

func TestTakeoverDoesNotWaitForTheLastResort(t *testing.T) {
	for name, fault := range map[string]func(*pipeline){
		"none":           func(*pipeline) {},
		"pooled stage":   func(p *pipeline) { p.running[pool].kill(false); p.replace(pool) },
		"ordered stage":  func(p *pipeline) { p.running[ordered].kill(false); p.replace(ordered) },
		"handed over":    func(p *pipeline) { p.running[ordered].stop(); p.replace(ordered) },
		"sources":        func(p *pipeline) { p.running[ingest].kill(false); p.replace(ingest) },
		"sinks":          func(p *pipeline) { p.running[sinks].kill(true) },
		"stopped sinks":  func(p *pipeline) { p.running[sinks].stop() },
		"frozen sinks":   func(p *pipeline) { p.running[sinks].peer.Freeze(9 * time.Second) },
		"broker restart": (*pipeline).restartBroker,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := newPipeline(t, 1, link.Faults{Delay: time.Millisecond})
				time.Sleep(1550 * time.Millisecond)
				fault(p)
				require.Less(t, p.finish(t), link.MaxAge/3)
			})
		})
	}
}

func TestSinksThatChangeHandsCostNoEpoch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPipeline(t, 1, link.Faults{Delay: time.Millisecond})
		time.Sleep(1550 * time.Millisecond)
		p.running[sinks].kill(true)
		p.finish(t)
		frames, _ := p.stored("file")
		require.Zero(t, frames[fileLength-1].Epoch)
	})
}
