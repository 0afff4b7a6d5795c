// Package study turns an output folder into the table that a study needs: a row for each participant
// and stimulus.
package study

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"mien/codecs"
	"mien/sinks/results"
)

// Design says who took part, and when they were shown what.
type Design struct {
	// Events and Participants are optional sheets.
	Events, Participants string
	// Baseline is the seconds before each onset that a change is measured from.
	Baseline float64
}

// SheetError is a mistake in one of a design's sheets.
type SheetError struct{ error }

// Study is ready to be written.
type Study struct {
	Design
	labels, measures []string
	everyone         []*participant
	recordings       []*recording
}

// Read sums up a folder.
func Read(folder *results.Folder, d Design) (*Study, error) {
	all, err := readRecordings(folder)
	if err == nil {
		err = all.readPeople(folder)
	}
	if err != nil {
		return nil, err
	}
	s := &Study{Design: d, labels: folder.Run.Labels, measures: append(folder.Probabilities(), "valence")}
	for _, unit := range codecs.Units {
		s.measures = append(s.measures, unit.Name)
	}
	if err := s.plan(all); err != nil {
		return nil, SheetError{err}
	}
	if err := s.readFaces(folder, all); err != nil {
		return nil, err
	}
	return s, s.readEpisodes(folder, all)
}

// Accounts returns a line for each recording of more than one track, which says whose rows those tracks are in.
func (s *Study) Accounts() (lines []string) {
	for _, r := range s.recordings {
		if len(r.tracks) > 1 {
			lines = append(lines, r.account())
		}
	}
	return lines
}

// plan settles the participants and their trials.
func (s *Study) plan(all recordings) error {
	if s.Participants != "" {
		if err := all.readParticipants(s.Participants); err != nil {
			return err
		}
	}
	s.recordings = all.sorted()
	for _, r := range s.recordings {
		if len(r.participants) == 0 {
			r.enrol()
		}
		s.everyone = append(s.everyone, r.participants...)
	}
	if s.Events != "" {
		if err := readEvents(s.Events, all, s.everyone); err != nil {
			return err
		}
	}
	for _, p := range s.everyone {
		if s.Events == "" {
			p.trials = []trial{{onset: p.recording.pts[0], offset: p.recording.length()}}
		}
		p.timeline = newTimeline(p.trials, s.Baseline, len(s.measures))
	}
	return nil
}

func (s *Study) readFaces(folder *results.Folder, all recordings) error {
	first := []string{"stream", "frame", "track", "quality", "x", "y", "w", "h"}
	values := make([]float64, len(s.measures))
	err := folder.Scan("faces", slices.Concat(first, s.measures), func(row results.Row) error {
		r, box := all[row.Text(0)], row.Box(4)
		if r == nil || row.Int(1) > r.frames[len(r.frames)-1] {
			return nil
		}
		for _, p := range r.participants {
			if !p.has(row.Int(2), box) {
				continue
			}
			for i := range values {
				if values[i] = row.Float(len(first) + i); !row.Known(len(first) + i) {
					values[i] = math.NaN()
				}
			}
			from, to := r.span(row.Int(1))
			p.add(row.Int(2), sample{from, to, box.Area(), row.Known(len(first)) && row.Float(3) >= codecs.GoodQuality, values})
		}
		return nil
	})
	for _, p := range s.everyone {
		p.settle()
	}
	return err
}

func (s *Study) readEpisodes(folder *results.Folder, all recordings) error {
	return folder.Scan("episodes", []string{"stream", "track", "emotion", "start", "apex"}, func(row results.Row) error {
		for _, p := range cmp.Or(all[row.Text(0)], &recording{}).participants {
			if span, seen := p.seen[row.Int(1)]; seen && row.Float(4) >= span[0] && row.Float(4) <= span[1] {
				p.episodes = append(p.episodes, episode{strings.Clone(row.Text(2)), row.Float(3)})
			}
		}
		return nil
	})
}
