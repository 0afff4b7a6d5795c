// Package link carries frames between stages, on NATS. Within a process they go as handles, on an
// embedded server. Between processes they go as compressed bytes, on JetStream work queues.
package link

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"

	"mien/codecs"
	"mien/internal/retry"
)

// Delivery is a message of frames, which now belong to the receiver.
type Delivery struct {
	Frames []*codecs.Frame
	// Behind counts the messages that wait after this one.
	Behind int
	// Ack says that what came of the frames is safe. Without it, another receiver gets them if this
	// one's context ends.
	Ack func()
}

// Fabric joins the stages of a pipeline. It is safe for concurrent use.
type Fabric interface {
	// Send hands frames on, and returns once they are safe. It fails when ctx ends, or on a fault that will not clear.
	Send(ctx context.Context, to Queue, frames []*codecs.Frame) error
	// Receive takes a share of a queue's messages until ctx ends, and then closes the channel.
	Receive(ctx context.Context, from Queue) <-chan Delivery
	// Hold runs job while this process has the claim, and returns the job's error. It fails with ErrHeld
	// or ErrLost if the job is still to be done. The job's context ends if the claim is lost.
	Hold(ctx context.Context, claim Claim, job func(context.Context) error) error
	// Quiet returns how long ago a receiver last took a message from a queue, or 0 if that is not known.
	// used is false if none ever has.
	Quiet(ctx context.Context, q Queue) (quiet time.Duration, used bool)
	// Bus carries the messages that steer the streams.
	Bus() Bus
}

// Queue is the input of a stage, or of one partition of it.
type Queue struct{ Stage, Partition string }

// Subject returns the queue's subject in a pipeline.
func (q Queue) Subject(pipeline string) string {
	if q.Partition == "" {
		return fmt.Sprintf("mien.%s.%s", pipeline, q.Stage)
	}
	return fmt.Sprintf("mien.%s.%s.%s", pipeline, q.Stage, q.Partition)
}

// Partitions is the number of groups that streams hash into.
const Partitions = 16

// PartitionOf returns a stream's partition, as a Queue names it.
func PartitionOf(stream codecs.Token) string {
	h := fnv.New32a()
	h.Write([]byte(stream))
	return strconv.Itoa(int(h.Sum32() % Partitions))
}

// Claim is to work that one process at a time may do.
type Claim struct {
	Stage, Key string
	// Among, if set, returns the number of claims that the stage's workers are to share evenly.
	Among func() int
}

// Why a claim's job was not done.
var (
	// ErrHeld means that another process has the claim, or should have it.
	ErrHeld = errors.New("another worker has the claim")
	// ErrLost means that the claim was lost or handed over during the job, or that the broker did not answer.
	ErrLost = errors.New("the claim was lost")
)

// Keep runs a job whenever this process has the claim, until the job is done or ctx ends. It calls
// yielded, if that is set, each time that it finds the claim to be another's.
func Keep(ctx context.Context, fabric Fabric, claim Claim, job func(context.Context) error, yielded func()) error {
	var jobErr error
	_ = retry.Do(ctx, ClaimPauses(), func() error { // It fails only when ctx ends.
		err := fabric.Hold(ctx, claim, job)
		if errors.Is(err, ErrHeld) && yielded != nil {
			yielded()
		}
		if Undone(err) {
			return err
		}
		jobErr = err
		return nil
	})
	return jobErr
}

// ClaimPauses returns the pauses between tries for a claim.
func ClaimPauses() backoff.BackOff { return retry.Pauses(250*time.Millisecond, 500*time.Millisecond) }

// Undone reports whether an error of Hold means that the job is still to be done.
func Undone(err error) bool { return errors.Is(err, ErrHeld) || errors.Is(err, ErrLost) }

// Sleep waits, and reports whether ctx lasted that long.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
