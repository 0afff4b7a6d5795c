// Package study turns an output folder into tables for statistics: a row for each participant and
// stimulus, time courses, a group's means, and cameras' figures by period.
package study

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"mien/codecs"
	"mien/codecs/sheet"
	"mien/sinks/results"
)

// maxBins bounds the bins of all trials' time courses together.
const maxBins = 2_000_000

// Design says who took part, and when they were shown what. Its times are in seconds.
type Design struct {
	// Events are sheets, folders of sheets, or patterns. Participants is a sheet. Both are optional.
	Events       []string
	Participants string
	// Columns has the sheets' own headers for some of the Roles. An empty one means that there is no such column.
	Columns map[string]string
	// Unit is that of the events' times where their headers tell none. 0 takes seconds, unless they look wrong.
	Unit float64
	// ClockOffset is what the events' clock showed at a recording's first frame, unless Participants tells it.
	ClockOffset float64
	// TrialLength, unless it is 0, takes the place of each event's own.
	TrialLength float64
	// Baseline is the time before each onset that a change is measured from.
	Baseline float64
	// Courses asks for time courses, in steps of Bin.
	Courses bool
	Bin     float64
	// By names the columns by which trials are grouped. By default it is the stimulus.
	By []string
}

// Sheets lists the files that the design reads.
func (d Design) Sheets() []string {
	paths, _ := d.eventFiles() // Read reports it.
	return append(paths, d.Participants)
}

// SheetError is a mistake in a design or in one of its sheets.
type SheetError struct{ error }

// Study is ready to be written.
type Study struct {
	Design
	measures   *measures
	everyone   []*participant
	recordings []*recording
	streams    names[*recording]

	eventExtras, participantExtras carrier
	// mapped has the roles in Columns whose header some sheet has.
	mapped map[string]bool
	notes  []string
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
	if len(all) == 0 {
		return nil, errors.New("the folder holds no frames, or none that --from, --to and --stream select")
	}
	s := &Study{
		Design:            d,
		measures:          newMeasures(folder),
		recordings:        all.sorted(),
		eventExtras:       carrier{known: map[string]bool{}},
		participantExtras: carrier{known: map[string]bool{}},
		mapped:            map[string]bool{},
	}
	s.streams = newNames("recording", s.recordings, func(r *recording) string { return r.name })
	if err := s.plan(); err != nil {
		return nil, SheetError{err}
	}
	if err := s.readFaces(folder, all); err != nil {
		return nil, err
	}
	return s, s.readEpisodes(folder, all)
}

// Accounts returns what a user should know of the result: which rows and trials of the sheets could not be used,
// and, for each recording of more than one track, whose rows those tracks are in.
func (s *Study) Accounts() []string {
	lines := slices.Clone(s.notes)
	for _, r := range s.recordings {
		if len(r.tracks) > 1 {
			lines = append(lines, r.account())
		}
	}
	return lines
}

func (s *Study) note(format string, values ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, values...))
}

func (s *Study) noteMapped(tables []*table) {
	for _, t := range tables {
		for role, settled := range t.settled {
			s.mapped[role] = s.mapped[role] || settled
		}
	}
}

func (s *Study) hasEvents() bool { return len(s.Events) > 0 }

// plan settles the participants and their trials.
func (s *Study) plan() error {
	if s.Participants != "" {
		if err := s.readParticipants(); err != nil {
			return err
		}
	}
	for _, r := range s.recordings {
		if len(r.participants) == 0 {
			r.enrol()
		}
		s.everyone = append(s.everyone, r.participants...)
	}
	if s.hasEvents() {
		if err := s.readEvents(); err != nil {
			return err
		}
	} else {
		s.Baseline = 0
		for _, p := range s.everyone {
			p.trials = []trial{{onset: p.recording.pts[0], offset: p.recording.length()}}
		}
	}
	if err := s.checkNames(); err != nil {
		return err
	}
	return s.cutTimelines()
}

// checkNames refuses a header in the design that no sheet has.
func (s *Study) checkNames() error {
	for _, role := range slices.Sorted(maps.Keys(s.Columns)) {
		if !s.mapped[role] {
			return fmt.Errorf("--column %s=%s: no sheet that can have a %s has that header", role, s.Columns[role], role)
		}
	}
	for _, header := range s.By {
		key := sheet.Key(header)
		if key != "stimulus" && !s.eventExtras.known[key] && !s.participantExtras.known[key] {
			return fmt.Errorf("--by %q is not among %q", header,
				slices.Concat([]string{"stimulus"}, s.eventExtras.headers, s.participantExtras.headers))
		}
	}
	return nil
}

func (s *Study) cutTimelines() error {
	bins := 0.0
	for _, p := range s.everyone {
		var cuts []float64
		for _, t := range p.trials {
			cuts = append(cuts, t.onset-s.Baseline, t.onset, t.offset)
			if !s.Courses {
				continue
			}
			if bins += (t.offset - t.onset + s.Baseline) / s.Bin; bins > maxBins {
				return fmt.Errorf("the time courses would have more than the limit of %d bins; choose a longer --bin", maxBins)
			}
			for _, b := range s.binsOf(t) {
				cuts = append(cuts, b.from)
			}
		}
		p.timeline = newTimeline(cuts)
	}
	return nil
}

// bin is a step of a trial's time course. One of them starts at the onset.
type bin struct {
	from, to float64
}

// binsOf returns those of a trial and its baseline. The first and the last may be short.
func (s *Study) binsOf(t trial) (bins []bin) {
	first, last := -math.Ceil(onGrid(s.Baseline/s.Bin)), math.Ceil(onGrid((t.offset-t.onset)/s.Bin))
	for i := first; i < last; i++ {
		bins = append(bins, bin{t.onset + max(i*s.Bin, -s.Baseline), min(t.onset+(i+1)*s.Bin, t.offset)})
	}
	return bins
}

func (s *Study) readFaces(folder *results.Folder, all recordings) error {
	const stream, frame, track, quality, expression, box, values = 0, 1, 2, 3, 4, 5, 9
	columns := []string{"stream", "frame", "track", "quality", "emotion_smooth", "x", "y", "w", "h"}
	face := sample{values: make([]float64, len(s.measures.names))}
	err := folder.Scan("faces", append(columns, s.measures.columns()...), func(row results.Row) error {
		r := all[row.Text(stream)]
		if r == nil || row.Int(frame) > r.frames[len(r.frames)-1] {
			return nil
		}
		r.eachOwner(row.Int(track), row.Box(box), func(p *participant) {
			s.measures.read(row, values, face.values)
			face.from, face.to = r.span(row.Int(frame))
			face.area = row.Box(box).Area()
			face.usable = row.Known(values) && row.Float(quality) >= codecs.GoodQuality
			face.expression = slices.Index(s.measures.labels, row.Text(expression))
			p.add(row.Int(track), face, s.measures)
		})
		return nil
	})
	for _, p := range s.everyone {
		p.settle(s.measures)
	}
	return err
}

func (s *Study) readEpisodes(folder *results.Folder, all recordings) error {
	const stream, track, emotion, start, apex = 0, 1, 2, 3, 4
	type trackOf struct {
		recording *recording
		id        int64
	}
	seenBy := map[trackOf][]*participant{}
	for _, p := range s.everyone {
		for id := range p.seen {
			key := trackOf{p.recording, id}
			seenBy[key] = append(seenBy[key], p)
		}
	}
	err := folder.Scan("episodes", []string{"stream", "track", "emotion", "start", "apex"}, func(row results.Row) error {
		for _, p := range seenBy[trackOf{all[row.Text(stream)], row.Int(track)}] {
			if span := p.seen[row.Int(track)]; row.Float(apex) >= span[0] && row.Float(apex) <= span[1] {
				p.episodes = append(p.episodes, episode{strings.Clone(row.Text(emotion)), row.Float(start)})
			}
		}
		return nil
	})
	for _, p := range s.everyone {
		slices.SortFunc(p.episodes, func(a, b episode) int { return cmp.Compare(a.start, b.start) })
	}
	return err
}

// Trial is a stimulus that a participant was shown, in seconds of the stream's pts.
type Trial struct {
	Participant, Stream, Stimulus string
	Onset, Offset                 float64
}

// Trials returns every participant's.
func (s *Study) Trials() (all []Trial) {
	for _, p := range s.everyone {
		for _, t := range p.trials {
			all = append(all, Trial{p.name, p.recording.name, t.stimulus, onGrid(t.onset), onGrid(t.offset)})
		}
	}
	return all
}
