// Package files is the sink that stores tables in folders, each row once. Frames go to a journal as
// they come, and from there to large part files. A table's folder only ever holds whole files.
package files

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"mien/codecs"
)

// Folder is the open output folders. All its methods may run at once, but none beside Close. After
// an error, what reached the journal is finished by the next Open.
type Folder struct {
	options Options
	locks   []*flock.Flock

	// rolling guards the store, and is held while rows are between the journal and the parts. While
	// marks are held, only Write uses the store.
	rolling sync.RWMutex
	store   *store
	// stuck is the error of a roll, after which the store's state is not to be trusted.
	stuck error
	// expired has the time at which each output's old parts were last deleted.
	expired []time.Time

	// syncing is held while the journal is synced or closed. The system reports a failed write to
	// only one of two syncs that run at once.
	syncing sync.Mutex

	mutex   sync.Mutex
	streams map[codecs.Token]codecs.Position
	// held has each stream's marks until Overwrite clears the folders, and is nil from then on.
	held map[codecs.Token][]*codecs.Frame
	// journal is nil until there is something to put in it. number is that of the last one created.
	journal *journal
	number  int
	// broken is the error of a write or sync, after which nothing more is written.
	broken error
}

// Positions returns a copy of every stream's position.
func (f *Folder) Positions() map[codecs.Token]codecs.Position {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return maps.Clone(f.streams)
}

// Write appends frames, which must be the next of their streams. They then outlive the process, but
// for the marks that come before Overwrite has a frame.
func (f *Folder) Write(frames []*codecs.Frame) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.broken == nil {
		f.broken = f.write(frames)
	}
	return f.broken
}

func (f *Folder) write(frames []*codecs.Frame) (err error) {
	if f.held != nil {
		if !slices.ContainsFunc(frames, (*codecs.Frame).Analysed) {
			f.hold(frames)
			return nil
		}
		frames, err = f.overwrite(frames)
		if err != nil {
			return err
		}
	}
	if f.journal == nil {
		f.number++
		f.journal, err = createJournal(f.store.home, f.number, f.store.run)
		if err != nil {
			return err
		}
	}
	if err := f.journal.write(frames); err != nil {
		return err
	}
	for _, frame := range frames {
		advance(f.streams, frame)
	}
	return nil
}

// Sync makes all that was written outlive the machine. Writes go on meanwhile, and it waits for no roll.
func (f *Folder) Sync() error {
	f.syncing.Lock()
	defer f.syncing.Unlock()
	f.mutex.Lock()
	j := f.journal
	f.mutex.Unlock()
	var err error
	if j != nil { // The journals before it were synced as they were sealed.
		err = j.file.Sync()
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.broken = cmp.Or(f.broken, err)
	return f.broken
}

// Maintain rolls the journal if that is due, or asked for with now, and deletes expired parts.
func (f *Folder) Maintain(now bool) error {
	f.rolling.Lock()
	defer f.rolling.Unlock()
	if f.waitsToOverwrite() {
		return nil
	}
	if f.stuck == nil && f.due(now) {
		f.stuck = f.roll()
	}
	return errors.Join(f.stuck, f.expire())
}

func (f *Folder) due(now bool) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	j := f.journal
	return j != nil && (now || j.size >= f.options.RollSize || time.Since(j.started) >= f.options.RollEvery)
}

func (f *Folder) roll() error {
	_ = f.Sync() // This leaves little for seal to sync, which holds up writes. What a full disk left is still rolled.
	sealed, err := f.seal()
	if err != nil {
		return err
	}
	return f.store.roll(sealed.number, sealed.replaced)
}

// seal closes the journal. It is synced before the next is begun, so that only the last can be torn.
func (f *Folder) seal() (*journal, error) {
	f.syncing.Lock()
	defer f.syncing.Unlock()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	sealed := f.journal
	f.journal = nil
	err := errors.Join(sealed.file.Sync(), sealed.file.Close())
	f.broken = cmp.Or(f.broken, err)
	return sealed, err
}

func (f *Folder) expire() (err error) {
	for i, o := range f.options.Outputs {
		if o.Retain > 0 && time.Since(f.expired[i]) > min(o.Retain, 10*time.Minute) {
			f.expired[i] = time.Now()
			err = errors.Join(err, o.expire())
		}
	}
	return err
}

// Close rolls what is left, and gives the folders up.
func (f *Folder) Close() error {
	err := f.Maintain(true)
	if f.journal != nil { // A roll has failed, and the next Open takes this journal too.
		_, sealErr := f.seal()
		err = errors.Join(err, sealErr)
	}
	if f.stuck == nil && f.held == nil {
		err = errors.Join(err, f.store.writeManifest(time.Now().UTC()))
	}
	return errors.Join(err, f.unlock())
}
