// Package temporal is the stage that reads each stream over time. It looks only at earlier frames and
// goes by pts, so a camera and a file give the same answer.
package temporal

import (
	"maps"
	"slices"
	"time"

	"mien/codecs"
	"mien/internal/setting"
	"mien/stages"
	"mien/stages/rules"
)

// Declaration declares the stage.
var Declaration = stages.Ordered("temporal", open)

// forget is the seconds after which an unseen track has ended. detect has given up on the track by then.
const forget = codecs.LongestHidden + 0.5

// Settings are the stage's keys.
type Settings struct {
	Calibrate      bool          `yaml:"calibrate" default:"true" rows:"true" doc:"Has no effect: action units need no resting face."`
	Window         time.Duration `yaml:"window" default:"10s" min:"100ms" max:"1h" rows:"true" doc:"The length of a row in the windows table."`
	AggregatesOnly int           `yaml:"aggregates_only" min:"2" max:"256" rows:"true" doc:"Lets out no row about one person, and only windows of at least this many people."`
	VisitGap       time.Duration `yaml:"visit_gap" default:"10s" min:"1s" max:"1h" rows:"true" doc:"How long a person may go unseen within one visit."`

	// Rules are the topology's.
	Rules []rules.Compiled
}

// Plan refuses descriptors where only aggregates may be let out.
func (s *Settings) Plan(plan *stages.Plan) error {
	if s.AggregatesOnly > 0 && len(plan.Run.Descriptors) > 0 {
		return setting.Errorf("aggregates_only", "descriptors are rows about one person, which aggregates_only keeps in")
	}
	return nil
}

// stream is the state of one epoch of one stream.
type stream struct {
	settings  *Settings
	labels    []string
	tracks    map[int64]*track
	sights    sights
	site      site
	valenceOf codecs.ValenceOf
	// windows are those of the current period: for the whole view, and then for each zone.
	period  period
	windows []*window
	// frames counts those read. pts is the last one's, and step is the seconds since the one before.
	frames    int
	pts, step float64
}

func open(settings *Settings, plan stages.Plan) (stages.Stage, error) {
	labels := plan.Run.Labels
	return &stream{
		settings:  settings,
		labels:    labels,
		tracks:    map[int64]*track{},
		sights:    sights{},
		site:      site{settings: settings, labels: labels, rules: settings.Rules},
		valenceOf: codecs.ValenceFor(labels),
	}, nil
}

// Process smooths each frame's faces, and gives the frame the rows of the other tables that it closes.
func (s *stream) Process(frames []*codecs.Frame) []*codecs.Frame {
	for _, f := range frames {
		switch {
		case f.End != nil:
			s.end(f)
		case f.Down:
			s.site.read(f, nil)
		default:
			s.read(f)
		}
		if f.Live && f.End == nil {
			f.Unfinished = s.unfinished()
		}
		f.Zones = nil
	}
	return frames
}

func (s *stream) Close() {}

func (s *stream) read(f *codecs.Frame) {
	s.advanceWindows(f)
	if s.frames > 0 {
		s.step = max(f.PTS-s.pts, 0)
	}
	s.frames++
	s.pts = f.PTS

	seen := make([]sighting, len(f.Faces))
	for i := range f.Faces {
		face := &f.Faces[i]
		if s.tracks[face.Track] == nil {
			s.tracks[face.Track] = newTrack(face.Track, s.labels)
		}
		s.tracks[face.Track].read(f, face, s.step)
		seen[i] = sighting{face, s.tracks[face.Track].life.shown, tallyOf(face, s.valenceOf)}
	}
	for _, w := range s.windows {
		w.add(seen, s.step)
	}
	s.site.read(f, seen)
	s.sights.add(f, s.step)
	s.settleTracks(f)

	if s.settings.AggregatesOnly > 0 {
		f.Faces = nil
		f.Tracks = nil
		f.Episodes = nil
		f.Withheld = true
	}
}

// advanceWindows opens the windows that a frame lies in, and gives the frame those that this closes.
func (s *stream) advanceWindows(f *codecs.Frame) {
	if s.frames == 0 { // An epoch may start within a period.
		s.period = periodOf(f, s.settings.Window, f.PTS)
		s.period.time = f.Time
	} else if end, ended := s.period.endBefore(f, s.pts); ended {
		f.Window, f.ZoneWindows = s.windowRows(end, false)
		s.period = periodOf(f, s.settings.Window, end)
	} else {
		return
	}
	s.windows = nil
	for _, zone := range append([]string{""}, f.Zones...) {
		s.windows = append(s.windows, newWindow(zone, len(s.labels), s.settings.AggregatesOnly))
	}
}

// windowRows returns the rows of the current windows if they end at a pts.
func (s *stream) windowRows(end float64, photo bool) (whole *codecs.Window, zones []codecs.Window) {
	for _, w := range s.windows {
		row := w.row(photo)
		if row == nil {
			continue
		}
		row.Start = s.period.start
		row.End = end
		row.Time = s.period.time
		if w.zone == "" {
			whole = row
		} else {
			zones = append(zones, *row)
		}
	}
	return whole, zones
}

// settleTracks gives a frame the episodes that are decided by now and the tracks that have ended, which it forgets.
func (s *stream) settleTracks(f *codecs.Frame) {
	for _, id := range slices.Sorted(maps.Keys(s.tracks)) {
		t := s.tracks[id]
		if s.pts-t.seen <= forget {
			f.Episodes = t.episodes.settle(f.Episodes, s.pts, s.step)
			continue
		}
		f.Episodes = t.episodes.cutOff(f.Episodes, s.step)
		f.Tracks = append(f.Tracks, *s.sights[id])
		for _, w := range s.windows {
			w.retire(id)
		}
		delete(s.tracks, id)
		delete(s.sights, id)
	}
}

// unfinished returns the rows that the stream would still give if it ended now, or nil. It changes nothing.
func (s *stream) unfinished() *codecs.Unfinished {
	rows := codecs.Unfinished{Visits: s.site.visits.open(), Events: s.site.endings()}
	end := min(max(s.period.end, s.pts), s.pts+s.step)
	rows.Window, rows.ZoneWindows = s.windowRows(end, false)
	if s.settings.AggregatesOnly == 0 {
		for _, id := range slices.Sorted(maps.Keys(s.tracks)) {
			rows.Tracks = append(rows.Tracks, *s.sights[id])
			rows.Episodes = s.tracks[id].episodes.cutOff(rows.Episodes, s.step)
		}
	}
	if rows.Window == nil && rows.Tracks == nil && rows.Events == nil {
		return nil
	}
	return &rows
}

// end gives the mark of the end the rows that are still open. A file that stops early keeps them open:
// it is read again from its start, and its rows must not depend on where it stopped.
func (s *stream) end(f *codecs.Frame) {
	f.PTS = s.pts + s.step
	f.Time = s.site.time // The rows are filed by it.
	f.Withheld = s.settings.AggregatesOnly > 0
	if !f.Live && !f.End.Final() {
		return
	}
	if rows := s.unfinished(); rows != nil {
		f.Finish(rows)
	}
	if !f.Live && s.frames == 1 {
		f.Window, f.ZoneWindows = s.windowRows(f.PTS, true)
	}
}
