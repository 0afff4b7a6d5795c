// Package delivery is the protocol by which each frame's rows are stored once and in order, although
// messages are lost, doubled and reordered, and workers die. A Sender is its end at the source, and a
// Committer its end at the sinks. docs/architecture.md draws it as a sequence.
//
// A stream runs in epochs, whose frames are numbered with no gap. Whenever a frame or a stage's state may
// have been lost, the sender gives the epoch up and begins another. A file is then read again from its
// start, and the committer passes over the frames that it has. A camera goes on from where it is, and the
// committer closes what the old epoch left unfinished.
package delivery

import (
	"context"
	"time"

	"mien/codecs"
	"mien/topology/link"
)

// Sinks names the stage that the committer is, and its queue.
const Sinks = "sinks"

// lookupTopic asks the committer what is stored of a stream. It answers with Stored.
const lookupTopic link.Topic[Query] = "lookup"

// Query describes a stream. Path and Digest are a file's, and are set to find it under another name too.
type Query struct{ Name, Path, Digest string }

// Stored has the position that matches each part of a Query. Where none does, the position is zero.
type Stored struct{ ByName, ByPath, ByDigest codecs.Position }

// beginTopic asks the committer to begin an epoch. The committer alone knows what is stored, and so it
// alone numbers the epochs.
const beginTopic link.Topic[beginRequest] = "begin"

type beginRequest struct {
	Name  string
	Start codecs.Start
	// After is the stream's last envelope, as the sender looked it up. The request counts only while that
	// epoch is the newest, so a request that comes late or twice does no harm.
	After codecs.Envelope
}

type beginAnswer struct {
	// Begun is set if Position has the envelope of a new epoch. If not, the sender looks again.
	Begun    bool
	Position codecs.Position
}

// receiptTopic has how far a stream has come in the sinks, which is its sender's credit.
func receiptTopic(stream codecs.Token) link.Topic[codecs.Position] {
	return link.Topic[codecs.Position]("receipts." + stream)
}

// lossTopic tells the senders which epochs have lost their state in an ordered stage.
const lossTopic link.Topic[loss] = "losses"

// loss concerns one Epoch, or else the epochs of a Partition that are older than Ago.
type loss struct {
	Stage     string
	Epoch     codecs.Envelope
	Partition string
	Ago       time.Duration
}

// TakeOver is called by the new owner of a partition of an ordered stage. What the last owner held is
// gone, so the epochs that it may have seen must begin again.
func TakeOver(ctx context.Context, fabric link.Fabric, partition link.Queue) {
	if quiet, used := fabric.Quiet(ctx, partition); used {
		lossTopic.Publish(fabric.Bus(), loss{Stage: partition.Stage, Partition: partition.Partition, Ago: quiet})
	}
}

// Abandon is called by an ordered stage that gives up an epoch which has not ended.
func Abandon(bus link.Bus, stage string, epoch codecs.Envelope) {
	lossTopic.Publish(bus, loss{Stage: stage, Epoch: epoch})
}
