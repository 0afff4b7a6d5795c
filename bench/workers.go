package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"mien/topology"
	"mien/topology/link"
	"mien/topology/monitor"
)

// In a cluster, each worker keeps telling the process that measures how it is doing, and gets its orders back.
const (
	statusTopic link.Topic[status] = "status"
	statusEvery                    = 50 * time.Millisecond
	// A worker or a leader that is silent for longer is gone.
	absence = 10 * time.Second
)

// orders are for one run. With no cameras there is none; Done sends the workers home.
type orders struct {
	Run, URL string
	Cameras  int
	Done     bool
}

type status struct {
	ID string
	// Run is the one that the worker is in, and Fault why it stopped.
	Run, Fault string
	Usage      usage
	heard      time.Time
}

// workerList has the workers of a cluster, as the process that measures knows them. It is safe for concurrent use.
type workerList struct {
	mutex   sync.Mutex
	orders  orders
	workers map[string]status
}

func (b Bench) dial(ctx context.Context) (link.Bus, func(), error) {
	config := topology.Broker(b.Spec, b.Log)
	config.Pipeline = b.name()
	return link.Dial(ctx, config)
}

// lead answers the workers, if there is a cluster, until dismiss is called.
func (b Bench) lead(ctx context.Context) (c *workerList, dismiss func(), err error) {
	c = &workerList{workers: map[string]status{}}
	if b.Spec.NATS == "" {
		return c, func() {}, nil
	}
	dialling, cancel := context.WithTimeout(ctx, absence)
	defer cancel()
	bus, hangUp, err := b.dial(dialling)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot reach the broker: %w", err)
	}
	_, err = statusTopic.Subscribe(bus, func(s status, reply func(any)) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		s.heard = time.Now()
		c.workers[s.ID] = s
		reply(c.orders)
	})
	return c, func() {
		c.give(orders{Done: true})
		time.Sleep(10 * statusEvery)
		hangUp()
	}, err
}

func (c *workerList) give(o orders) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.orders = o
}

func (c *workerList) assign(url string, cameras int) {
	c.give(orders{Run: rand.Text(), URL: url, Cameras: cameras})
}

func (c *workerList) present() map[string]status {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	maps.DeleteFunc(c.workers, func(_ string, s status) bool { return time.Since(s.heard) > absence })
	return maps.Clone(c.workers)
}

// usage sums that of this process and of the workers.
func (c *workerList) usage(own *monitor.Metrics) (usage, error) {
	sum, err := usageOf(own)
	for _, worker := range c.present() {
		// The machine stays this one. As the worker's time is added to both sides, what others took does too.
		worker.Usage.MachineCPU = worker.Usage.CPU
		sum = sum.plus(1, worker.Usage)
		sum.Memory += worker.Usage.Memory
		sum.Descriptors += worker.Usage.Descriptors
		sum.Goroutines += worker.Usage.Goroutines
	}
	return sum, err
}

// rest ends a run, waits until every worker has left it, and returns what went wrong for them.
func (c *workerList) rest(ctx context.Context) (err error) {
	for _, worker := range c.present() {
		if worker.Fault != "" {
			err = errors.Join(err, fmt.Errorf("a worker failed: %s", worker.Fault))
		}
	}
	c.give(orders{})
	for busy := true; busy && link.Sleep(ctx, statusEvery); {
		busy = false
		for _, worker := range c.present() {
			busy = busy || worker.Run != ""
		}
	}
	return err
}
