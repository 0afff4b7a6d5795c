// Package files is the sink that stores tables in folders, each row once. Frames go to a journal as
// they come, and from there to large part files. A table's folder only ever holds whole files.
package files

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"mien/codecs"
)

// Folder is the open output folders. Maintain may run beside the other methods, but not beside itself
// or Close. After an error, what reached the journal is finished by the next Open.
type Folder struct {
	options Options
	// home holds the journal and the state.
	home  Output
	run   codecs.Run
	locks []*flock.Flock
	// These belong to Maintain. stuck is the error of a roll, after which state is not to be trusted.
	state   state
	stuck   error
	expired []time.Time
	// rolling is held while rows are between the journal and the parts.
	rolling sync.RWMutex

	mutex   sync.Mutex
	streams map[codecs.Token]codecs.Position
	// journal is nil until there is something to put in it. number is that of the last one created.
	journal *journal
	number  int
	broken  error
}

// Position returns how far a stream has come, and whether it is known at all.
func (f *Folder) Position(stream codecs.Token) (codecs.Position, bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	position, known := f.streams[stream]
	return position, known
}

// Positions returns a copy of every stream's position.
func (f *Folder) Positions() map[codecs.Token]codecs.Position {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return maps.Clone(f.streams)
}

// Write appends frames, which must be the next of their streams. They then outlive the process.
func (f *Folder) Write(frames []*codecs.Frame) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.broken == nil && f.journal == nil {
		f.number++
		f.journal, f.broken = createJournal(f.home.journal(f.number), f.run)
	}
	if f.broken != nil {
		return f.broken
	}
	for _, frame := range frames {
		f.journal.add(frame)
		advance(f.streams, frame)
	}
	f.broken = f.journal.flush()
	return f.broken
}

// Sync makes all that was written outlive the machine. Writes go on meanwhile.
func (f *Folder) Sync() error {
	f.mutex.Lock()
	j, broken := f.journal, f.broken
	f.mutex.Unlock()
	if j == nil || broken != nil {
		return broken
	}
	if err := j.file.Sync(); !errors.Is(err, os.ErrClosed) { // Maintain syncs before it closes.
		return err
	}
	return nil
}

// Maintain rolls the journal if that is due, or asked for with now, and deletes expired parts.
func (f *Folder) Maintain(now bool) error {
	f.rolling.Lock()
	defer f.rolling.Unlock()
	due, err := f.seal(now)
	if err == nil && due && f.stuck == nil {
		f.stuck = f.roll()
	}
	err = cmp.Or(err, f.stuck)
	for i, o := range f.options.Outputs {
		if err == nil && o.Retain > 0 && time.Since(f.expired[i]) > min(o.Retain, 10*time.Minute) {
			f.expired[i], err = time.Now(), o.expire()
		}
	}
	return err
}

// seal closes the journal if it is due to roll.
func (f *Folder) seal(now bool) (due bool, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	j := f.journal
	if j == nil || !now && j.size < f.options.RollSize && time.Since(j.started) < f.options.RollEvery {
		return false, nil
	}
	err = errors.Join(j.file.Sync(), j.file.Close())
	f.journal, f.broken = nil, cmp.Or(f.broken, err)
	return true, err
}

// Close rolls what is left, and gives the folders up.
func (f *Folder) Close() error {
	return errors.Join(cmp.Or(f.Maintain(true), f.writeManifest(time.Now().UTC())), f.unlock())
}
