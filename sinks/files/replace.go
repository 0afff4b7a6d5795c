package files

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"mien/codecs"
	"mien/sinks/format"
	"mien/sinks/results"
)

// replacements has the last mark in a journal of each stream that starts afresh there.
type replacements map[codecs.Token]replacement

type replacement struct {
	name   string
	offset int64
}

func (r replacements) note(e entry) {
	if e.Start != nil && e.Start.Afresh {
		r[e.Stream] = replacement{name: e.Name, offset: e.offset}
	}
}

// supersede reports whether a later mark in the journal replaces an entry's rows.
func (r replacements) supersede(e entry) bool { return e.offset < r[e.Stream].offset }

var invalidRuns = regexp.MustCompile("\uFFFD+")

// plainName returns a stream's name in the one form that it has in every table and in JSON. These
// hold only UTF-8, and a CSV reader drops a carriage return before a line feed.
func plainName(name string) string {
	name = strings.ReplaceAll(name, "\r\n", "\n")
	if strings.ContainsRune(name, utf8.RuneError) {
		name = invalidRuns.ReplaceAllLiteralString(strings.ToValidUTF8(name, "\uFFFD"), "\uFFFD")
	}
	return name
}

// oldRows says where the rows are that a journal replaces.
type oldRows struct {
	// names has each stream's plainName, and journals the journalKey of each part with its rows.
	names, journals map[string]bool
	// undated and dated are set if any part of that kind may hold such rows.
	undated, dated bool
}

// forget takes the replaced streams' rows out of the state, and returns where they are.
func (s *store) forget(replaced replacements) oldRows {
	old := oldRows{names: map[string]bool{}, journals: map[string]bool{}, undated: s.state.CheckFrom != 0}
	for token, mark := range replaced {
		position := s.state.Streams[token]
		held := s.state.Holdings[token]
		if position.Next == 0 && held == nil && !old.undated {
			continue
		}
		name := plainName(mark.name)
		old.names[name] = true
		old.dated = old.dated || position.Time != 0
		if held != nil {
			for _, journal := range held.Journals {
				old.journals[journal] = true
			}
		}
		if strings.ContainsRune(name, utf8.RuneError) { // Another stream may have this name in the tables.
			s.state.distrust(s.state.Rolled + 1)
		}
		delete(s.state.Holdings, token)
		position.Stale = true // The mark clears this, unless it is lost.
		s.state.Streams[token] = position
	}
	return old
}

func (old oldRows) mayBeIn(part results.Part) bool {
	if dated(part) {
		return old.dated
	}
	return old.undated || old.journals[journalKey(part.Run(), part.Journal())]
}

// dropRows takes old rows out of the parts from before a journal, in one pass over those that hold any.
// The reports that show them go too. It returns the parts that are left with no rows.
func (s *store) dropRows(old oldRows, journal int) (emptied []location, err error) {
	if len(old.names) == 0 {
		return nil, nil
	}
	keep := func(stream string) bool { return !old.names[plainName(stream)] }
	for i, o := range s.outputs {
		parts, err := results.Parts(o.Dir, "")
		if err := errors.Join(err, o.removeReports()); err != nil {
			return nil, err
		}
		for _, path := range parts {
			if path.Journal() >= journal || !old.mayBeIn(path) {
				continue
			}
			counts, err := s.rewrite(location{i, path}, keep)
			if err != nil {
				return nil, err
			}
			if counts.Kept == 0 && counts.Dropped > 0 {
				emptied = append(emptied, location{i, path})
			}
		}
	}
	return emptied, nil
}

// rewrite replaces a part by a copy with only the streams to keep. The copy keeps the part's time,
// which Retain goes by. A damaged part is set aside, and its copy has the rows that could be read.
func (s *store) rewrite(at location, keep func(stream string) bool) (format.Counts, error) {
	path := string(at.path)
	info, err := os.Stat(path)
	if err != nil {
		return format.Counts{}, err
	}
	copied, err := s.newCopy(at)
	if err != nil {
		return format.Counts{}, err
	}
	defer copied.discard()
	counts, err := at.path.Format().Filter(path, copied.file, keep)
	damaged := errors.Is(err, format.ErrDamaged)
	if !damaged && (err != nil || counts.Dropped == 0) {
		return counts, err
	}
	if err := errors.Join(os.Chtimes(copied.file.Name(), time.Time{}, info.ModTime()), copied.finish()); err != nil {
		return counts, err
	}
	if damaged || !dated(at.path) && info.Size() != s.state.Parts[at.output][partKey(at.path)] {
		s.state.distrust(s.state.Rolled + 1) // The new size must not hide what became of other streams.
	}
	if damaged {
		if err := s.setAside(at, err); err != nil || counts.Kept == 0 {
			return format.Counts{}, err
		}
	}
	s.recordSize(at, copied.size)
	return counts, copied.publish()
}

// setAside moves a damaged part out of its table, where it would stop every reader.
func (s *store) setAside(at location, cause error) error {
	o := s.outputs[at.output]
	within, err := filepath.Rel(o.Dir, string(at.path))
	if err != nil {
		return err
	}
	aside := filepath.Join(o.damaged(), within)
	s.log.Error("a damaged part is moved out of its table; the rows that can be read stay", "cause", cause, "to", aside)
	if err := os.MkdirAll(filepath.Dir(aside), 0o777); err != nil {
		return err
	}
	return os.Rename(string(at.path), aside)
}

// removeEmptied deletes parts that have no rows, but for a table's last, which tells its schema.
func (s *store) removeEmptied(emptied []location) error {
	left := map[string]int{} // the parts in each table's folder
	for _, at := range emptied {
		dir := s.outputs[at.output].Dir
		key := filepath.Join(dir, at.path.Table())
		if left[key] == 0 {
			parts, err := results.Parts(dir, at.path.Table())
			if err != nil {
				return err
			}
			left[key] = len(parts)
		}
		if left[key] <= 1 {
			continue
		}
		left[key]--
		delete(s.state.Parts[at.output], partKey(at.path))
		if err := remove(at.path); err != nil {
			return err
		}
	}
	return nil
}
