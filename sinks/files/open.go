package files

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"mien/codecs"
)

// Existing says what to do with the results that a folder already holds.
type Existing int

// The choices.
const (
	Refuse Existing = iota
	// Overwrite deletes what Mien wrote, and nothing else.
	Overwrite
	Extend
)

// ErrTaken means that the folder cannot be used as asked, and that no result in it was changed.
var ErrTaken = errors.New("choose another folder")

// Options describe an output folder.
type Options struct {
	Dir      string
	Existing Existing
	// Rows move from the journal to part files when it is RollEvery old, or RollSize bytes long.
	RollEvery time.Duration
	RollSize  int64
	// Retain is how long the parts of cameras are kept; 0 is for ever.
	Retain time.Duration
}

// Open takes a folder for a run, and first finishes any journal that a crash left in it.
func Open(options Options, run codecs.Run) (*Folder, error) {
	l := layout(options.Dir)
	if err := os.MkdirAll(l.private(""), 0o777); err != nil {
		return nil, err
	}
	f := &Folder{options: options, layout: l, run: run, lock: flock.New(l.private("lock"))}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another run is writing to %s: %w", l, ErrTaken)
	}
	if err := f.prepare(); err != nil {
		return nil, errors.Join(err, f.lock.Unlock())
	}
	f.streams, f.number = maps.Clone(f.state.Streams), f.state.Rolled
	return f, nil
}

func (f *Folder) prepare() (err error) {
	l := f.layout
	if err := errors.Join(os.RemoveAll(l.scratch()), os.Mkdir(l.scratch(), 0o777)); err != nil {
		return err
	}
	if f.options.Existing == Overwrite {
		if err := l.clear(); err != nil {
			return err
		}
	}
	if f.state, err = l.recover(); err != nil {
		return err
	}
	parts, err := l.parts("")
	switch {
	case err != nil:
		return err
	case len(parts) == 0:
		return nil
	case f.options.Existing == Refuse:
		return fmt.Errorf("%s already holds results: add --overwrite to replace them, --resume to carry on, or %w", l, ErrTaken)
	case f.state.Rolled == 0:
		return fmt.Errorf("%s holds results, but the record of them in .mien is gone: add --overwrite, or %w", l, ErrTaken)
	case !slices.Equal(f.state.Labels, f.run.Labels):
		return fmt.Errorf("%s holds results with the labels %v, and this model has %v: %w", l, f.state.Labels, f.run.Labels, ErrTaken)
	}
	return nil
}

// clear deletes the state first, so that a folder left half cleared is never taken for a whole one.
func (l layout) clear() error {
	journals, err := l.journals()
	if err != nil {
		return err
	}
	parts, err := l.parts("")
	if err != nil {
		return err
	}
	return remove(slices.Concat([]string{l.state()}, journals, parts)...)
}

// recover rolls the journals that are left, and returns the state after them.
func (l layout) recover() (state, error) {
	s, err := readState(l.state())
	if err == nil {
		err = remove(l.journal(s.Rolled)) // rolled, but perhaps not deleted
	}
	for err == nil {
		if _, missing := os.Stat(l.journal(s.Rolled + 1)); missing != nil {
			break
		}
		err = l.roll(&s)
	}
	return s, err
}
