package files

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"mien/codecs"
	"mien/sinks/results"
)

// Read calls each with the rows of a table that have been written so far, each once: those in the
// parts that are wanted, and then those in the journal. It holds up no other method.
func (f *Folder) Read(table codecs.Table, wanted func(results.Part) bool, each func(arrow.Record) error) error {
	parts, journal, size, err := f.snapshot(table.Name)
	if err != nil {
		return err
	}
	defer journal.Close()
	if err := results.Records(slices.DeleteFunc(parts, func(p results.Part) bool { return !wanted(p) }), table.Schema(f.run), each); err != nil || size == 0 {
		return err
	}
	batch, pending := codecs.NewBatch(table, f.run), readJournal(journal, size)
	for err = pending.next(new(codecs.Run)); err == nil; {
		frame := new(codecs.Frame)
		if err = pending.next(frame); err == nil {
			batch.Append(frame)
		}
		if batch.Full() || errors.Is(err, io.EOF) {
			if err := batch.Flush(each); err != nil {
				return err
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// snapshot returns a table's parts, and the journal with its size, as of one moment.
func (f *Folder) snapshot(table string) (parts []results.Part, journal *os.File, size int64, err error) {
	f.rolling.RLock()
	defer f.rolling.RUnlock()
	if parts, err = results.Parts(f.home.Dir, table); err != nil {
		return nil, nil, 0, err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.journal != nil {
		size = f.journal.size
		journal, err = os.Open(f.journal.file.Name())
	}
	return parts, journal, size, err
}
