package topology

import (
	"context"
	"sync"
	"time"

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

// lossTopic tells the sources which epochs may have lost frames.
const lossTopic link.Topic[loss] = "losses"

// loss concerns the epochs of a partition that are older than Ago.
type loss struct {
	Partition int
	Ago       time.Duration
}

const everyPartition = -1

// replay ends an epoch whose frames may be lost. It says why.
type replay string

func (r replay) Error() string { return string(r) }

// replays knows how to end each running epoch. Its zero value is ready.
type replays struct{ epochs sync.Map }

type watched struct {
	since time.Time
	abort context.CancelCauseFunc
}

// watch has abort called if the stream is to be replayed, until stop is.
func (r *replays) watch(stream codecs.Token, abort context.CancelCauseFunc) (stop func()) {
	r.epochs.Store(stream, watched{time.Now(), abort})
	return func() { r.epochs.Delete(stream) }
}

func (r *replays) request(l loss, cause replay) {
	for stream, value := range r.epochs.Range {
		epoch := value.(watched)
		if (l.Partition == everyPartition || l.Partition == link.PartitionOf(stream.(codecs.Token))) && time.Since(epoch.since) >= l.Ago {
			epoch.abort(cause)
		}
	}
}
