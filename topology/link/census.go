package link

import (
	"fmt"
	"os"
	"time"
)

// echoTime is how long the broker may take to pass a worker's announcement back to it. It is shorter than memberTime
// by more than one announcement, so that a broker that hangs is blamed before the workers behind it are.
const echoTime = memberTime - 3*renewEvery/2

// Census is what a worker knows of its broker and of the pipeline's workers.
type Census struct {
	// Reached is set while the broker passes messages on. Echoed is when it last did.
	Reached bool
	Echoed  time.Time
	// Workers start with this one. They include those that fell silent in the last minutes without leaving.
	Workers []Worker
}

// Worker is a process of a pipeline.
type Worker struct {
	Name   string
	Stages []string
	// Heard is when it last announced itself, and Silent is set if that is too long ago.
	Heard  time.Time
	Silent bool
}

// processName tells this process from the pipeline's others, by its host and its id there.
func processName() string {
	host, _ := os.Hostname() // Without one, the id still helps.
	return fmt.Sprintf("%s, process %d", host, os.Getpid())
}

// Census returns the current one.
func (c *Cluster) Census() Census { return c.members.census(time.Now()) }

func (m *members) census(now time.Time) Census {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	census := Census{
		Reached: m.bus.Connected() && now.Sub(m.echoed) <= echoTime,
		Echoed:  m.echoed,
		Workers: []Worker{{Name: m.self.Name, Stages: m.self.Stages, Heard: now}},
	}
	for _, other := range m.others {
		if other.Joined {
			silent := now.Sub(other.heard) > memberTime
			census.Workers = append(census.Workers, Worker{Name: other.Name, Stages: other.Stages, Heard: other.heard, Silent: silent})
		}
	}
	return census
}
