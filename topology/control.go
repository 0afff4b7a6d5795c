package topology

import (
	"context"
	"sync"

	"mien/codecs"
	"mien/topology/link"
)

// A source asks the sinks to begin each epoch. They alone know what is stored, and so they alone
// number the epochs.
const beginTopic link.Topic[beginRequest] = "begin"

type beginRequest struct {
	// ID is the same when a request is repeated.
	ID             string
	Name, Identity string
}

type beginAnswer struct {
	// Position has the new epoch's envelope, unless its End is final.
	Position codecs.Position
	Refusal  string
}

// receiptTopic has how far a stream has come in the sinks, which is its source's credit.
func receiptTopic(stream codecs.Token) link.Topic[codecs.Position] {
	return link.Topic[codecs.Position]("receipts." + stream)
}

// replayTopic has the number of a partition whose streams must start a new epoch.
const replayTopic link.Topic[int] = "replay"

const everyPartition = -1

// replay ends an epoch whose frames may be lost. It says why.
type replay string

func (r replay) Error() string { return string(r) }

// replays knows how to end each running epoch. Its zero value is ready.
type replays struct{ epochs sync.Map }

// watch has abort called if the stream is to be replayed, until stop is.
func (r *replays) watch(stream codecs.Token, abort context.CancelCauseFunc) (stop func()) {
	r.epochs.Store(stream, abort)
	return func() { r.epochs.Delete(stream) }
}

func (r *replays) request(partition int, cause replay) {
	for stream, abort := range r.epochs.Range {
		if partition == everyPartition || partition == link.PartitionOf(stream.(codecs.Token)) {
			abort.(context.CancelCauseFunc)(cause)
		}
	}
}
