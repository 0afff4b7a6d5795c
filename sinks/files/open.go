package files

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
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
	// Overwrite deletes what Mien wrote, and nothing else.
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

// Open takes the folders for a run, and first finishes any journal that a crash left.
func Open(options Options, run codecs.Run) (*Folder, error) {
	f := &Folder{options: options, home: options.Outputs[0], run: run, expired: make([]time.Time, len(options.Outputs))}
	for _, step := range []func() error{f.lock, f.prepare, f.recover, f.admit, f.begin} {
		if err := step(); err != nil {
			return nil, errors.Join(err, f.unlock())
		}
	}
	return f, nil
}

func (f *Folder) lock() error {
	for _, o := range f.options.Outputs {
		if err := os.MkdirAll(o.private(""), 0o777); err != nil {
			return err
		}
		lock := flock.New(o.private("lock"))
		if locked, err := lock.TryLock(); err != nil {
			return err
		} else if !locked {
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

// prepare clears each folder if that is asked for, and makes sure that none will mix formats.
func (f *Folder) prepare() error {
	for i, o := range f.options.Outputs {
		err := errors.Join(os.RemoveAll(o.scratch()), os.Mkdir(o.scratch(), 0o777))
		if err == nil && f.options.Existing == Overwrite {
			err = o.clear()
		}
		s, stateErr := readState(o.state())
		parts, partsErr := results.Parts(o.Dir, "")
		journals, journalsErr := results.Journals(o.Dir)
		if err := errors.Join(err, stateErr, partsErr, journalsErr); err != nil {
			return err
		}
		if len(parts) > 0 {
			s.Type = parts[0].Format()
		}
		switch {
		case len(parts)+len(journals) == 0:
		case s.Type != o.Format && s.Type != "":
			return fmt.Errorf("%s holds results as %s: add --overwrite to replace them, keep to that format, or %w", o.Dir, s.Type, ErrTaken)
		case i > 0 && s.Rolled+len(journals) > 0:
			return fmt.Errorf("%s holds the record of its own results: make it the first sink that has a dir, or %w", o.Dir, ErrTaken)
		}
		if i == 0 {
			f.state = s
		}
	}
	return nil
}

// recover rolls the journals that are left.
func (f *Folder) recover() error {
	err := remove(f.home.journal(f.state.Rolled)) // rolled, but perhaps not deleted
	for err == nil {
		if _, missing := os.Stat(f.home.journal(f.state.Rolled + 1)); missing != nil {
			break
		}
		err = f.roll()
	}
	return err
}

// admit refuses to add to results that this run does not carry on.
func (f *Folder) admit() error {
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(f.state.Settings)) {
		if was, is := f.state.Settings[name], f.options.Manifest.Settings[name]; was != is {
			changed = append(changed, fmt.Sprintf("%s was %q and is %q", name, was, is))
		}
	}
	for _, o := range f.options.Outputs {
		switch parts, err := results.Parts(o.Dir, ""); {
		case err != nil:
			return err
		case len(parts) == 0:
		case f.options.Existing == Refuse:
			return fmt.Errorf("%s already holds results: add --overwrite to replace them, --resume to carry on, or %w", o.Dir, ErrTaken)
		case f.state.Rolled == 0:
			return fmt.Errorf("%s holds results, but the record of them in %s is gone: add --overwrite, or %w", o.Dir, f.home.private(""), ErrTaken)
		case !slices.Equal(f.state.Labels, f.run.Labels):
			return fmt.Errorf("%s holds results with the labels %v, and this model has %v: %w", o.Dir, f.state.Labels, f.run.Labels, ErrTaken)
		case f.options.Existing == Resume && changed != nil:
			return fmt.Errorf("%s holds results from other settings (%s): resume with those, or %w", o.Dir, strings.Join(changed, "; "), ErrTaken)
		}
	}
	return nil
}

func (f *Folder) begin() error {
	fillPaths(f.home, f.state.Streams)
	f.streams, f.number = maps.Clone(f.state.Streams), f.state.Rolled
	f.state.Type, f.state.Settings = f.home.Format, f.options.Manifest.Settings
	return errors.Join(writeJSON(f.home.state(), f.state, f.home.scratch()), f.writeManifest(time.Time{}))
}
