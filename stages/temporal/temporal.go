// Package temporal is the stage that puts each stream back in order, and reads it over time. It
// looks only at earlier frames and goes by pts, so a camera and a file give the same answer.
package temporal

import (
	"maps"
	"slices"

	"mien/codecs"
)

// forget is the seconds after which an unseen track has ended. detect gives up on it before that.
const forget = 2.5

// Settings are the same for every stream.
type Settings struct {
	Labels []string
	// Calibrate takes each track's resting face as the baseline of its action units.
	Calibrate bool
	// Window is the seconds in a window.
	Window float64
	// MinPeople, if set, lets out only windows, made of frames with so many people or more.
	MinPeople int
}

// Stage serves any number of streams, from one goroutine.
type Stage struct {
	settings Settings
	streams  map[codecs.Token]*stream
}

// stream is the state of one epoch.
type stream struct {
	order  codecs.Order
	tracks map[int64]*track
	window window
	// pts and time are those of the last frame, and step the seconds since the one before.
	pts, step float64
	time      int64
}

// New returns a stage that has seen nothing.
func New(settings Settings) *Stage { return &Stage{settings, map[codecs.Token]*stream{}} }

// Process takes frames in any order, and returns those that are now in turn.
func (st *Stage) Process(frames []*codecs.Frame) (ready []*codecs.Frame) {
	for _, f := range frames {
		s := st.streams[f.Stream]
		if s == nil || f.CompareEpoch(s.order.Last) > 0 {
			s = &stream{tracks: map[int64]*track{}}
			st.streams[f.Stream] = s
		}
		before := len(ready)
		ready = s.order.Push(ready, f)
		for _, next := range ready[before:] {
			if s.read(next, &st.settings); next.End != nil {
				delete(st.streams, f.Stream)
			}
		}
	}
	return ready
}

func (s *stream) read(f *codecs.Frame, settings *Settings) {
	if f.End != nil { // It carries the last episodes and window, which are filed by its time.
		f.PTS, f.Time = s.pts+s.step, s.time
	} else {
		if f.Seq > 1 {
			s.step = max(f.PTS-s.pts, 0)
		}
		s.pts, s.time = f.PTS, f.Time
	}
	for i := range f.Faces {
		face := &f.Faces[i]
		if s.tracks[face.Track] == nil {
			s.tracks[face.Track] = newTrack(face.Track, f.PTS, settings)
		}
		s.tracks[face.Track].read(f, face, s.step)
	}
	for _, id := range slices.Sorted(maps.Keys(s.tracks)) {
		t := s.tracks[id]
		ended := f.End != nil || f.PTS-t.seen > forget
		if f.Episodes = t.episodes.settle(f.Episodes, f.PTS, s.step, ended); ended {
			delete(s.tracks, id)
		}
	}
	s.window.add(f, settings)
	if settings.MinPeople > 0 {
		f.Faces, f.Episodes, f.Withheld = nil, nil, true
	}
}
