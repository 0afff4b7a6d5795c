package topology

import (
	"sync"

	"mien/codecs"
)

// ledger is the sink that knows how far each stream has come. files.Folder has the contracts.
type ledger interface {
	Sink
	Position(stream codecs.Token) (codecs.Position, bool)
	Sync() error
	Maintain(now bool) error
}

// memoryLedger serves a pipeline that stores no files, and so starts afresh in each run.
type memoryLedger struct {
	mutex     sync.Mutex
	positions map[codecs.Token]codecs.Position
}

func (l *memoryLedger) Write(frames []*codecs.Frame) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, f := range frames {
		position := l.positions[f.Stream]
		position.Advance(f)
		l.positions[f.Stream] = position
	}
	return nil
}

func (l *memoryLedger) Position(stream codecs.Token) (codecs.Position, bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	position, known := l.positions[stream]
	return position, known
}

func (l *memoryLedger) Sync() error         { return nil }
func (l *memoryLedger) Maintain(bool) error { return nil }
