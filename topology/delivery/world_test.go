package delivery_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"mien/codecs"
	"mien/stages"
	"mien/topology/delivery"
	"mien/topology/link"
	"mien/topology/worker"
)

// This file is a small pipeline around the protocol: sources of numbered frames, a pooled stage, an
// ordered stage whose rows depend on all the frames before, and a disk that forgets what is not synced.

// frameTime is how long a source takes for a frame.
const frameTime = 100 * time.Millisecond

// source counts up to length, or for ever if it is live.
type source struct {
	live         bool
	length, next int64
}

func (s *source) Seek(stored codecs.Position) {
	if s.live {
		s.next = max(s.next, stored.Next)
	} else {
		s.next = 0
	}
}

func (s *source) Next(ctx context.Context) (*codecs.Frame, *codecs.Outcome) {
	if !link.Sleep(ctx, frameTime) {
		return nil, codecs.Stopped(ctx.Err())
	} else if !s.live && s.next == s.length {
		return nil, &codecs.Outcome{Status: codecs.Complete}
	}
	s.next++
	return &codecs.Frame{Index: s.next - 1}, nil
}

// windowLength is the frames in each of counter's windows.
const windowLength = 7

// counter is the ordered stage. It numbers the frames of its epoch in their Width, and counts them in windows.
type counter struct{ frames, open int }

func (c *counter) Process(frames []*codecs.Frame) []*codecs.Frame {
	for _, f := range frames {
		if f.End != nil {
			if c.open > 0 && (f.Live || f.End.Final()) {
				f.Window = &codecs.Window{Tracks: c.open}
			}
			continue
		}
		if c.open == windowLength {
			f.Window = &codecs.Window{Tracks: c.open}
			c.open = 0
		}
		c.frames++
		c.open++
		f.Width = c.frames
		if f.Live {
			f.Unfinished = &codecs.Unfinished{Window: &codecs.Window{Tracks: c.open}}
		}
	}
	return frames
}

func (c *counter) Close() {}

// disk is the output folder, which one process at a time has open.
type disk struct {
	mutex    sync.Mutex
	owner    *process
	messages []*codecs.Frame
	synced   int
}

// ledger is a process's hold on the disk.
type ledger struct {
	*disk
	process *process
}

var errKilled = errors.New("killed")

func (l ledger) do(work func()) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.owner != l.process {
		return errKilled
	}
	work()
	return nil
}

func (l ledger) Positions() map[codecs.Token]codecs.Position {
	positions := map[codecs.Token]codecs.Position{}
	_ = l.do(func() {
		for _, f := range l.messages {
			position := positions[f.Stream]
			position.Advance(f)
			positions[f.Stream] = position
		}
	})
	return positions
}

func (l ledger) Write(frames []*codecs.Frame) error {
	return l.do(func() { l.messages = append(l.messages, frames...) })
}

func (l ledger) Sync() error { return l.do(func() { l.synced = len(l.messages) }) }

// Maintain is slow, as a roll is.
func (l ledger) Maintain(bool) error {
	time.Sleep(4 * time.Second)
	return nil
}

func (d *disk) lock(p *process) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.owner == nil && !p.killed.Load() {
		d.owner = p
	}
	return d.owner == p
}

// unlock lets go of the disk. After a power cut, what was not synced is gone.
func (d *disk) unlock(p *process, powerCut bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.owner == p {
		d.owner = nil
		if powerCut {
			d.messages = d.messages[:d.synced]
		}
	}
}

type world struct {
	t      testing.TB
	broker *link.Memory
	disk   disk
	// all has every process that was started.
	all []*process
}

type process struct {
	*world
	peer   *link.Peer
	sender atomic.Pointer[delivery.Sender]
	killed atomic.Bool
	stop   context.CancelFunc
	done   chan struct{}
}

type role func(p *process, ctx context.Context)

func (w *world) start(run role) *process {
	ctx, stop := context.WithCancel(context.Background())
	p := &process{world: w, peer: w.broker.Connect(), stop: stop, done: make(chan struct{})}
	w.all = append(w.all, p)
	go func() {
		defer close(p.done)
		run(p, ctx)
	}()
	return p
}

func (p *process) kill(powerCut bool) {
	p.killed.Store(true)
	p.peer.Kill()
	p.disk.unlock(p, powerCut)
	p.stop()
}

func (p *process) job(name string, next worker.Route) worker.Job {
	return worker.Job{Name: name, Sizing: stages.Sizing{Workers: 2, Faces: 3}, Fabric: p.peer, Next: next, Observe: func(worker.Batch) {}}
}

func (p *process) runPool(ctx context.Context) {
	job := p.job("pool", worker.Route{Stage: "counter", Ordered: true})
	assert.NoError(p.t, job.Pool(ctx, stages.Func(func([]*codecs.Frame) {})))
}

func (p *process) runCounter(ctx context.Context) {
	job := p.job("counter", worker.Route{Stage: delivery.Sinks})
	assert.NoError(p.t, job.Partitions(ctx, func() (stages.Stage, error) { return new(counter), nil }))
}

// checkingSink fails the test if it is given a mark, or a frame that is stored already.
type checkingSink struct{ t testing.TB }

func (s checkingSink) Write(frames []*codecs.Frame) error {
	for _, f := range frames {
		assert.True(s.t, f.Analysed() || f.Window != nil && f.End != nil)
	}
	return nil
}

func (checkingSink) Flush() error { return nil }

func (p *process) runSinks(ctx context.Context) {
	err := link.Keep(ctx, p.peer, link.Claim{Stage: delivery.Sinks}, func(ctx context.Context) error {
		for !p.disk.lock(p) {
			if !link.Sleep(ctx, time.Second) {
				return nil
			}
		}
		defer p.disk.unlock(p, false)
		committer := delivery.Committer{
			Fabric:    p.peer,
			Clustered: true,
			Run:       codecs.NewRunID(),
			Ledger:    ledger{&p.disk, p},
			Sink:      checkingSink{p.t},
			Observe:   func([]*codecs.Frame, int, time.Duration) {},
		}
		return committer.Serve(ctx)
	}, nil)
	assert.True(p.t, err == nil || p.killed.Load(), err)
}

// send reads a stream whenever this process has the claim to it, and returns its last outcome.
func (p *process) send(ctx context.Context, sender *delivery.Sender, name string, from source) (outcome *codecs.Outcome) {
	_ = link.Keep(ctx, p.peer, link.Claim{Stage: "decode", Key: name}, func(ctx context.Context) error {
		outcome = sender.Run(ctx, delivery.Stream{
			Query:  delivery.Query{Name: name},
			Source: &from,
			Live:   from.live,
			Window: 6,
			Admit: func(stored delivery.Stored, _ bool) (delivery.Admission, error) {
				return delivery.Admission{After: stored.ByName}, nil
			},
			Carry: func(epoch delivery.Epoch) {
				for f := range epoch.Frames {
					assert.NoError(p.t, p.peer.Send(epoch.Work, link.Queue{Stage: "pool"}, []*codecs.Frame{f}))
				}
			},
			Delivered: new(atomic.Int64),
			Lost:      new(atomic.Int64),
		})
		return nil
	}, nil)
	return outcome
}

// sources returns the role that reads a file of so many frames and a camera. It tells the file's outcome to ended.
func sources(length int64, ended chan<- codecs.Outcome) role {
	return func(p *process, ctx context.Context) {
		life, end := context.WithCancel(context.Background())
		defer end()
		sender, err := delivery.NewSender(life, p.peer.Bus(), true, slog.New(slog.DiscardHandler))
		assert.NoError(p.t, err)
		p.sender.Store(sender)
		var camera sync.WaitGroup
		camera.Go(func() { p.send(ctx, sender, "camera", source{live: true}) })
		if outcome := p.send(ctx, sender, "file", source{length: length}); outcome != nil && ctx.Err() == nil {
			ended <- *outcome
		}
		camera.Wait()
	}
}

// stopAll stops every process, and lets the broker's timers run out.
func (w *world) stopAll() {
	for _, p := range w.all {
		p.stop()
	}
	for _, p := range w.all {
		<-p.done
	}
	time.Sleep(link.MaxAge)
}

// stored returns a stream's frames on the disk, and the frames that its windows count.
func (w *world) stored(name string) (frames []*codecs.Frame, windows []int) {
	w.disk.mutex.Lock()
	defer w.disk.mutex.Unlock()
	for _, f := range w.disk.messages {
		if f.Name != name {
			continue
		}
		if f.Analysed() {
			frames = append(frames, f)
		}
		if f.Window != nil {
			windows = append(windows, f.Window.Tracks)
		}
	}
	return frames, windows
}
