package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"mien/codecs"
)

// roll turns the next journal into part files, records that, and deletes the journal. A part's name
// follows from its journal, so a roll that was cut short is simply made again.
func (l layout) roll(s *state) error {
	path := l.journal(s.Rolled + 1)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	r := roller{layout: l, state: s, parts: map[string]*part{}}
	defer func() {
		for _, p := range r.parts {
			p.discard()
		}
	}()
	if err := r.read(&entries{reader: bufio.NewReaderSize(file, 1<<16), left: int(info.Size())}); !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, step := range []func(*part) error{(*part).finish, (*part).publish} {
		for _, p := range r.parts {
			if err := step(p); err != nil {
				return err
			}
		}
	}
	s.Rolled++
	if err := s.write(l.state()); err != nil {
		return err
	}
	return os.Remove(path)
}

type roller struct {
	layout layout
	state  *state
	run    codecs.Run
	// parts has the part that is being written for each folder.
	parts map[string]*part
}

// read writes a journal's rows to parts, and returns io.EOF when all went well.
func (r *roller) read(journal *entries) error {
	if err := journal.next(&r.run); err != nil {
		return err
	}
	tables := slices.DeleteFunc(codecs.Tables(r.run), func(t codecs.Table) bool { return t.Omitted })
	// A table with no part yet gets one even with no rows, so that readers find its schema.
	missing := map[string]bool{}
	for _, t := range tables {
		parts, err := r.layout.parts(t.Name)
		if err != nil {
			return err
		}
		missing[t.Name] = len(parts) == 0
	}
	for {
		f := new(codecs.Frame)
		if err := journal.next(f); err != nil {
			return err
		}
		advance(r.state.Streams, f)
		for _, t := range tables {
			if t.Rows(f) > 0 || missing[t.Name] && f.Analysed() {
				if err := r.append(t, f, len(journal.data)); err != nil {
					return err
				}
				missing[t.Name], r.state.Labels = false, r.run.Labels
			}
		}
	}
}

func (r *roller) append(t codecs.Table, f *codecs.Frame, size int) error {
	folder := r.layout.folder(t.Name, f)
	if r.parts[folder] == nil {
		p, err := newPart(filepath.Join(folder, partName(r.run.ID, r.state.Rolled+1)), r.layout.scratch(), t, r.run)
		if err != nil {
			return err
		}
		r.parts[folder] = p
	}
	return r.parts[folder].append(f, size)
}
