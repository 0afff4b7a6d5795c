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
)

// Declaration declares the stage.
var Declaration = stages.Ordered("temporal", open)

// forget is the seconds after which an unseen track has ended. detect has given up on the track by then.
const forget = codecs.LongestHidden + 0.5

// Settings are the stage's keys.
type Settings struct {
	Calibrate      bool          `yaml:"calibrate" default:"true" rows:"true" doc:"Measures action units from each track's resting face, and not from a mean face."`
	Window         time.Duration `yaml:"window" default:"10s" min:"100ms" max:"1h" rows:"true" doc:"The length of a row in the windows table."`
	AggregatesOnly int           `yaml:"aggregates_only" min:"2" max:"256" rows:"true" doc:"Lets out no row about one person, and only windows of at least this many people."`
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
	settings *Settings
	labels   []string
	tracks   map[int64]*track
	sights   sights
	window   window
	// frames counts those read. pts and time are the last one's, and step is the seconds since the one before.
	frames    int
	pts, step float64
	time      int64
}

func open(settings *Settings, plan stages.Plan) (stages.Stage, error) {
	return &stream{settings: settings, labels: plan.Run.Labels, tracks: map[int64]*track{}, sights: sights{}}, nil
}

// Process smooths each frame's faces, and gives the frame the tracks, the episodes and the window that it closes.
func (s *stream) Process(frames []*codecs.Frame) []*codecs.Frame {
	for _, f := range frames {
		if f.End == nil {
			s.read(f)
		} else {
			s.end(f)
		}
	}
	return frames
}

func (s *stream) Close() {}

func (s *stream) read(f *codecs.Frame) {
	if s.frames > 0 {
		s.step = max(f.PTS-s.pts, 0)
	}
	s.frames++
	s.pts = f.PTS
	s.time = f.Time

	f.Window = s.advanceWindow(f)
	for i := range f.Faces {
		face := &f.Faces[i]
		if s.tracks[face.Track] == nil {
			s.tracks[face.Track] = newTrack(face.Track, s.labels, s.settings.Calibrate)
		}
		s.tracks[face.Track].read(f, face, s.step)
	}
	s.window.add(f.Faces, s.step, s.tracks)
	s.sights.add(f, s.step)
	s.settleTracks(f)

	if s.settings.AggregatesOnly > 0 {
		f.Faces = nil
		f.Tracks = nil
		f.Episodes = nil
		f.Withheld = true
	}
	if f.Live {
		f.Unfinished = s.unfinished()
	}
}

// advanceWindow opens the window that a frame lies in, and returns the row of the window that this closes.
func (s *stream) advanceWindow(f *codecs.Frame) (closed *codecs.Window) {
	if s.frames == 1 {
		s.window = newWindow(f, s.settings, len(s.labels))
		s.window.start = f.PTS // An epoch may start within a window.
	} else if f.PTS >= s.window.end {
		closed = s.window.row(s.window.end, false)
		s.window = newWindow(f, s.settings, len(s.labels))
	}
	return closed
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
		s.window.retire(id)
		delete(s.tracks, id)
		delete(s.sights, id)
	}
}

// unfinished returns the rows that the stream would still give if it ended now, or nil. It changes nothing.
func (s *stream) unfinished() *codecs.Unfinished {
	if s.frames == 0 {
		return nil
	}
	rows := codecs.Unfinished{Window: s.window.row(min(s.window.end, s.pts+s.step), false)}
	if s.settings.AggregatesOnly == 0 {
		for _, id := range slices.Sorted(maps.Keys(s.tracks)) {
			rows.Tracks = append(rows.Tracks, *s.sights[id])
			rows.Episodes = s.tracks[id].episodes.cutOff(rows.Episodes, s.step)
		}
	}
	if rows.Window == nil && rows.Tracks == nil {
		return nil
	}
	return &rows
}

// end gives the mark of the end the last tracks, episodes and window. A file that stops early keeps them open:
// it is read again from its start, and its rows must not depend on where it stopped.
func (s *stream) end(f *codecs.Frame) {
	f.PTS = s.pts + s.step
	f.Time = s.time // The rows are filed by it.
	f.Withheld = s.settings.AggregatesOnly > 0
	if !f.Live && !f.End.Final() {
		return
	}
	if rows := s.unfinished(); rows != nil {
		f.Finish(rows)
	}
	if !f.Live && s.frames == 1 {
		f.Window = s.window.row(f.PTS, true)
	}
}
