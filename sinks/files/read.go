package files

import (
	"os"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"mien/codecs"
	"mien/sinks/format"
	"mien/sinks/results"
)

// snapshot is where a table's rows are at one moment.
type snapshot struct {
	parts []results.Part
	// journal is nil if there is none. size is its length at that moment.
	journal  *os.File
	size     int64
	replaced replacements
	// outdated has the plainName of each stream whose rows in the parts the journal replaces.
	outdated map[string]bool
}

// Read calls each with the rows of a table that have been written so far, each once: those in the
// parts that are wanted, and then those in the journal. It leaves out the rows that a stream's fresh
// start replaces. It waits for a roll to end, and holds up no other method.
func (f *Folder) Read(table codecs.Table, wanted func(results.Part) bool, each func(arrow.Record) error) error {
	now, err := f.snapshot(table.Name)
	if err != nil {
		return err
	}
	if now.journal != nil {
		defer now.journal.Close()
	}
	parts := slices.DeleteFunc(now.parts, func(p results.Part) bool { return !wanted(p) })
	err = results.Records(parts, table.Schema(f.store.run), func(record arrow.Record) error {
		if len(now.outdated) == 0 {
			return each(record)
		}
		streams := record.Column(record.Schema().FieldIndices("stream")[0]).(*array.String)
		return format.Select(record, func(row int) bool { return !now.outdated[plainName(streams.Value(row))] }, each)
	})
	if err != nil || now.journal == nil || table.Omitted {
		return err
	}
	return now.readJournal(codecs.NewBatch(table, f.store.run), each)
}

func (s snapshot) readJournal(batch *codecs.Batch, each func(arrow.Record) error) error {
	journal := readJournal(s.journal, s.size)
	if _, err := journal.run(codecs.Run{}); err != nil {
		return err
	}
	err := journal.each(func(e entry) error {
		if !s.replaced.supersede(e) {
			batch.Append(e.Frame)
		}
		if batch.Full() {
			return batch.Flush(each)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return batch.Flush(each)
}

func (f *Folder) snapshot(table string) (now snapshot, err error) {
	f.rolling.RLock()
	defer f.rolling.RUnlock()
	if f.stuck != nil || f.waitsToOverwrite() {
		return now, f.stuck
	}
	now.parts, err = results.Parts(f.store.home.Dir, table)
	if err != nil {
		return now, err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.journal == nil {
		return now, nil
	}
	now.replaced = replacements{}
	now.outdated = map[string]bool{}
	for token, mark := range f.journal.replaced {
		now.replaced[token] = mark
		now.outdated[plainName(mark.name)] = true
	}
	now.size = f.journal.size
	now.journal, err = os.Open(f.journal.file.Name())
	return now, err
}
