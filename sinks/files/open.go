package files

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"time"

	"github.com/gofrs/flock"

	"mien/codecs"
	"mien/sinks/results"
)

// Existing says what to do with the results that a folder already holds.
type Existing int

// The choices.
const (
	Refuse Existing = iota
	// Overwrite deletes what Mien wrote, and nothing else, once there is an analysed frame to store.
	// Until then the folders are left as they are, and the streams are only those of this run.
	Overwrite
	// Extend adds to them, and Resume does so only under the same settings.
	Extend
	Resume
)

// ErrTaken means that the folder cannot be used as asked, and that no result in it was changed.
var ErrTaken = errors.New("choose another folder")

// ErrLocked means that another process has the folder open. It is also ErrTaken.
var ErrLocked = fmt.Errorf("wait for it to end, or %w", ErrTaken)

// Options describe the output folders.
type Options struct {
	// Outputs all get the same rows. The first holds the journal.
	Outputs  []Output
	Existing Existing
	// Rows move from the journal to part files when it is RollEvery old, or RollSize bytes long.
	RollEvery time.Duration
	RollSize  int64
	// Manifest is the run's, with no outcomes yet.
	Manifest results.Manifest
	// Log is told of what is found to be missing or damaged. Nil is the default logger.
	Log *slog.Logger
}

// Open takes the folders for a run. Unless they are to be overwritten, it first finishes any journal
// that a crash left, and makes the streams' positions true to the parts.
func Open(options Options, run codecs.Run) (*Folder, error) {
	f := &Folder{options: options, expired: make([]time.Time, len(options.Outputs))}
	f.store = &store{
		outputs:  options.Outputs,
		home:     options.Outputs[0],
		run:      run,
		manifest: options.Manifest,
		log:      cmp.Or(options.Log, slog.Default()),
	}
	f.store.manifest.DaysLate = map[string]int{}
	if err := f.lock(); err != nil {
		return nil, errors.Join(err, f.unlock())
	}
	if options.Existing == Overwrite {
		f.streams = map[codecs.Token]codecs.Position{}
		f.held = map[codecs.Token][]*codecs.Frame{}
		return f, nil
	}
	if err := f.store.open(options.Existing); err != nil {
		return nil, errors.Join(err, f.unlock())
	}
	f.streams = maps.Clone(f.store.state.Streams)
	f.number = f.store.state.Rolled
	return f, nil
}

func (f *Folder) lock() error {
	for _, o := range f.options.Outputs {
		if err := os.MkdirAll(o.private(""), 0o777); err != nil {
			return err
		}
		lock := flock.New(o.private("lock"))
		locked, err := lock.TryLock()
		if err != nil {
			return err
		}
		if !locked {
			return fmt.Errorf("another run or sink is writing to %s: %w", o.Dir, ErrLocked)
		}
		f.locks = append(f.locks, lock)
	}
	return nil
}

func (f *Folder) unlock() (err error) {
	for _, lock := range f.locks {
		err = errors.Join(err, lock.Unlock())
	}
	return err
}
