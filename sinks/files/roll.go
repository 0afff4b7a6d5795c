package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/sinks/results"
)

// roll turns the next journal into part files, records that, and deletes the journal. A part's name
// follows from its journal, so a roll that was cut short is simply made again.
func (f *Folder) roll() error {
	path := f.home.journal(f.state.Rolled + 1)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	r := roller{outputs: f.options.Outputs, state: &f.state, shelves: map[shelfKey]*shelf{}}
	defer func() {
		for _, p := range r.parts {
			p.discard()
		}
	}()
	if err := r.fill(readJournal(file, info.Size())); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, step := range []func(*part) error{(*part).Close, (*part).publish} {
		var group errgroup.Group
		for _, p := range r.parts {
			group.Go(func() error { return step(p) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	f.state.Rolled++
	if err := writeJSON(f.home.state(), f.state, f.home.scratch()); err != nil {
		return err
	}
	return os.Remove(path)
}

type roller struct {
	outputs []Output
	state   *state
	run     codecs.Run
	shelves map[shelfKey]*shelf
	parts   []*part
}

// shelfKey is a table and a day since 1970, which is 0 for files.
type shelfKey struct {
	table string
	day   int64
}

// shelf has the rows of a table and a day, and their part in each output.
type shelf struct {
	*codecs.Batch
	parts []*part
	// writing has the parts encode one record while the next is gathered.
	writing errgroup.Group
}

func (s *shelf) write(record arrow.Record) error {
	if err := s.writing.Wait(); err != nil {
		return err
	}
	for _, p := range s.parts {
		record.Retain()
		s.writing.Go(func() error {
			defer record.Release()
			return p.Write(record)
		})
	}
	return nil
}

// fill writes a journal's rows to parts.
func (r *roller) fill(journal *entries) (err error) {
	if err = r.read(journal); errors.Is(err, io.EOF) {
		err = nil
	}
	for _, s := range r.shelves {
		err = cmp.Or(err, s.Flush(s.write), s.writing.Wait())
	}
	return err
}

func (r *roller) read(journal *entries) error {
	if err := journal.next(&r.run); err != nil {
		return err
	}
	tables := codecs.Written(r.run)
	// A table with no part yet gets one even with no rows, so that readers find its schema.
	missing := make([]bool, len(tables))
	for i, t := range tables {
		missing[i] = slices.ContainsFunc(r.outputs, func(o Output) bool {
			parts, _ := results.Parts(o.Dir, t.Name) // Only a wrong pattern fails.
			return len(parts) == 0
		})
	}
	for f, err := range journal.frames {
		if err != nil {
			return err
		}
		advance(r.state.Streams, f)
		for i, t := range tables {
			if t.Rows(f) > 0 || missing[i] && f.Analysed() {
				if err := r.append(t, f); err != nil {
					return err
				}
				missing[i], r.state.Labels = false, r.run.Labels
			}
		}
	}
	return nil
}

func (r *roller) append(t codecs.Table, f *codecs.Frame) error {
	key := shelfKey{t.Name, f.Time / (24 * time.Hour).Microseconds()}
	s := r.shelves[key]
	if s == nil {
		s = &shelf{Batch: codecs.NewBatch(t, r.run)}
		r.shelves[key] = s
		for _, o := range r.outputs {
			p, err := newPart(results.NewPart(o.Dir, t.Name, f.Time, r.run.ID, r.state.Rolled+1, o.Format), o.scratch(), s.Schema())
			if err != nil {
				return err
			}
			s.parts, r.parts = append(s.parts, p), append(r.parts, p)
		}
	}
	if s.Append(f); s.Full() {
		return s.Flush(s.write)
	}
	return nil
}
