// Package outbox delivers rows to a receiver at least once and in order. The rows wait on disk, so a receiver
// that is slow or down holds nothing up, and a crash loses none.
package outbox

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"mien/codecs"
	"mien/internal/retry"
	"mien/sinks"
)

const (
	// mostRows may wait. Beyond that the oldest are dropped, and counted.
	mostRows = 50_000
	// A receiver has patience to take a row. At the end of a run it has lastChance to take all that wait.
	patience, lastChance = 10 * time.Second, 10 * time.Second
)

// Message is a row.
type Message struct {
	Table string `json:"table"`
	ID    string `json:"id"`
	// Body is the row as a JSON object.
	Body []byte `json:"-"`
}

// Send gives a row to the receiver. It is tried again until it succeeds or fails with ErrRejected. Its errors
// are logged, and so must hold no password.
type Send func(ctx context.Context, m Message) error

// ErrRejected means that the receiver will never take this row, though it may take others.
var ErrRejected = errors.New("the receiver rejects the row")

// Box is a sinks.Sink.
type Box struct {
	env       sinks.Env
	send      Send
	renderers []*renderer
	queue     *queue
	// closing is closed once no more rows come, and stopped once the sender has returned.
	closing, stopped chan struct{}
	stop             context.CancelFunc
}

// Open starts to deliver the rows of some tables, after those that earlier runs left for the same receiver.
func Open(env sinks.Env, receiver string, tables []string, send Send) (b *Box, err error) {
	b = &Box{env: env, send: send, closing: make(chan struct{}), stopped: make(chan struct{})}
	for _, table := range codecs.Written(env.Run) {
		if !slices.Contains(tables, table.Name) {
			continue
		}
		r, err := newRenderer(table, env.Run)
		if err != nil {
			return nil, err
		}
		b.renderers = append(b.renderers, r)
	}
	sum := sha256.Sum256([]byte(receiver))
	dir := filepath.Join(env.Private, fmt.Sprintf("outbox-%x", sum[:6]))
	if env.Private == "" {
		if dir, err = os.MkdirTemp("", "mien-outbox-"); err != nil {
			return nil, err
		}
	}
	if b.queue, err = openQueue(dir, mostRows); err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, b.stop = context.WithCancel(context.Background())
	go b.run(ctx)
	return b, nil
}

// Write puts the frames' rows in the queue.
func (b *Box) Write(frames []*codecs.Frame) (err error) {
	var lines []byte
	for _, f := range frames {
		for _, r := range b.renderers {
			if lines, err = r.appendRows(lines, f); err != nil {
				return err
			}
		}
	}
	if lines == nil {
		return nil
	}
	dropped, err := b.queue.add(lines)
	b.env.Missed(dropped)
	return err
}

// Flush has nothing to do.
func (b *Box) Flush() error { return nil }

// Close gives the receiver a last chance. It fails if rows are then lost, for want of a folder to wait in.
func (b *Box) Close() error {
	close(b.closing)
	defer b.stop()
	defer time.AfterFunc(lastChance, b.stop).Stop()
	<-b.stopped
	_, waiting := b.queue.first()
	if b.env.Private != "" {
		if waiting > 0 {
			b.env.Log.Warn("rows wait for the receiver, which gets them from the next run in this folder", "sink", b.env.Type, "rows", waiting)
		}
		return nil
	}
	err := os.RemoveAll(b.queue.dir)
	if waiting > 0 {
		return fmt.Errorf("%d rows did not reach the %s sink's receiver; with a folder among the sinks, they would wait there", waiting, b.env.Type)
	}
	return err
}

// run sends the batches in turn, until ctx ends, or none is left and no more will come.
func (b *Box) run(ctx context.Context) {
	defer close(b.stopped)
	for closed := false; ctx.Err() == nil; {
		oldest, waiting := b.queue.first()
		switch {
		case waiting > 0:
			b.sendBatch(ctx, oldest)
		case closed:
			return
		default:
			select {
			case <-b.queue.added:
			case <-b.closing:
				closed = true
			}
		}
	}
}

func (b *Box) sendBatch(ctx context.Context, oldest batch) {
	lines, err := os.ReadFile(b.queue.path(oldest))
	if err != nil {
		b.lose(oldest.rows, err)
	}
	for line := range bytes.Lines(lines) {
		m := Message{Body: bytes.TrimSpace(line)}
		err := json.Unmarshal(line, &m)
		if err == nil {
			err = b.insist(ctx, m)
		}
		if ctx.Err() != nil {
			return
		} else if err != nil {
			b.lose(1, err)
		}
	}
	b.queue.done(oldest)
}

func (b *Box) lose(rows int, cause error) {
	b.env.Missed(rows)
	b.env.Log.Error("rows are left out", "sink", b.env.Type, "rows", rows, "cause", cause)
}

// insist sends a row until the receiver takes or rejects it, or ctx ends.
func (b *Box) insist(ctx context.Context, m Message) error {
	failures := 0
	err := retry.Do(ctx, retry.Pauses(100*time.Millisecond, 5*time.Second), func() error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		err := b.send(ctx, m)
		if err == nil || errors.Is(err, ErrRejected) {
			return backoff.Permanent(err)
		}
		if failures == 0 {
			b.env.Log.Warn("the receiver cannot be reached; its rows wait", "sink", b.env.Type, "cause", err)
		}
		failures++
		return err
	})
	if err == nil && failures > 0 {
		b.env.Log.Info("the receiver is back", "sink", b.env.Type)
	}
	return err
}
