package files

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mien/codecs"
	"mien/sinks/results"
)

// recover rolls the journals that earlier runs left, in order.
func (s *store) recover() error {
	paths, err := results.Journals(s.home.Dir)
	if err != nil {
		return err
	}
	var numbers []int
	for _, path := range paths {
		number, err := strconv.Atoi(strings.TrimPrefix(filepath.Base(path), "journal-"))
		if err == nil && path == s.home.journal(number) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	for _, number := range numbers {
		if err := s.recoverJournal(number); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) recoverJournal(number int) error {
	var run codecs.Run
	replaced := replacements{}
	err := withJournal(s.home.journal(number), func(journal *journalReader) (err error) {
		run, err = journal.run(s.lastRun())
		if err != nil {
			return err
		}
		return journal.each(func(e entry) error {
			replaced.note(e)
			return nil
		})
	})
	if err != nil {
		return err
	}
	if s.state.covers(run.ID, number) { // It was rolled, but not deleted.
		return remove(s.home.journal(number))
	}
	if number != s.state.Rolled+1 { // The state is older than the journal before, or that journal is gone.
		s.state.distrust(min(number, s.state.Rolled+1))
		s.state.Lost = true
	}
	return s.roll(number, replaced)
}

// lastRun returns the run that last opened the folder, or this one if the state does not tell.
func (s *store) lastRun() codecs.Run {
	last := s.state.Run
	if last.ID == "" {
		return s.run
	}
	return codecs.Run{ID: last.ID, Labels: last.Labels, Models: last.Models, Descriptors: last.Descriptors}
}

// follows reports whether a file's message leaves no gap after its stream's position.
func follows(position codecs.Position, f *codecs.Frame) bool {
	switch {
	case f.Start != nil && f.Start.Afresh:
		return true
	case f.Seq == 0: // The epoch may go on after rows that were stored, and are lost.
		return position.Next == 0
	case f.Replayed && position.Next == 0:
		return false
	}
	return f.CompareEpoch(position.Last) == 0 && f.Seq == position.Last.Seq+1
}
