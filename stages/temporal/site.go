package temporal

import (
	"math"
	"time"

	"mien/codecs"
	"mien/stages/rules"
)

// judgeEvery is the seconds between two looks at the rules. It keeps their cost apart from the frame rate.
const judgeEvery = 0.1

// site answers an operator's questions about a stream: who stays where, and which rules hold.
type site struct {
	settings *Settings
	labels   []string
	// rules are all the topology's, until the first message tells the stream's name and zones.
	rules []rules.Compiled
	// zones start with the whole view.
	zones  []*zone
	visits visits

	// clock counts the seconds since the first message: by pts between frames, and by arrival while a
	// camera is down. judged and told are its values when the rules were last run, and the presence last sent.
	clock, judged, told float64
	// pts is that of the last frame. time and down are those of the last message.
	pts  float64
	time int64
	down bool
}

type zone struct {
	name    string
	recent  recent
	watches []*rules.Watch
}

func (s *site) begin(f *codecs.Frame) {
	for _, name := range append([]string{""}, f.Zones...) {
		z := &zone{name: name}
		for _, rule := range s.rules {
			if rule.Zone == name && rule.Watches(f.Name, f.Zones) {
				z.watches = append(z.watches, &rules.Watch{Compiled: rule})
			}
		}
		s.zones = append(s.zones, z)
	}
	s.judged = -judgeEvery
	s.told = math.Inf(-1)
}

// advance moves the clock to a message, and returns by how much.
func (s *site) advance(f *codecs.Frame) (step float64) {
	switch {
	case s.zones == nil:
		s.begin(f)
	case f.Down || s.down:
		step = max(f.Arrival().Sub(time.UnixMicro(s.time)).Seconds(), 0)
	default:
		step = max(f.PTS-s.pts, 0)
	}
	s.clock += step
	s.time = f.Time
	s.down = f.Down
	if !f.Down {
		s.pts = f.PTS
	}
	return step
}

// read gives a frame, or the mark of a camera that is down, its visits, events and presence.
func (s *site) read(f *codecs.Frame, faces []sighting) {
	step := s.advance(f)
	if s.settings.AggregatesOnly == 0 {
		f.Visits = s.visits.settle(s.clock, s.settings.VisitGap.Seconds())
		for _, face := range faces {
			s.visits.add(f, face, s.clock, step)
		}
	}
	judges := s.clock-s.judged >= judgeEvery-1e-6
	for _, z := range s.zones {
		if f.Down {
			z.recent = nil
		} else if f.Time != 0 || z.watches != nil {
			z.recent.add(faces, z.name, s.clock, s.settings.AggregatesOnly)
		}
		if judges {
			s.judge(f, z)
		}
	}
	if judges {
		s.judged = s.clock
	}
	if f.Time != 0 && (s.clock-s.told >= recently || f.Events != nil) {
		s.told = s.clock
		s.tell(f)
	}
}

// judge runs a zone's rules.
func (s *site) judge(f *codecs.Frame, z *zone) {
	if z.watches == nil {
		return
	}
	values := rules.ValuesOf(z.recent.presence(z.name), !f.Down, s.labels)
	for _, w := range z.watches {
		if w.Step(values, s.clock-s.judged) {
			f.Events = append(f.Events, s.event(w, w.Holds))
		}
	}
}

func (s *site) event(w *rules.Watch, holds bool) codecs.Event {
	return codecs.Event{Rule: w.Name, Zone: w.Zone, Holds: holds, PTS: s.pts, Time: s.time}
}

// tell gives a camera's message the presence of each zone.
func (s *site) tell(f *codecs.Frame) {
	for _, z := range s.zones {
		p := z.recent.presence(z.name)
		p.Rules = map[string]bool{}
		for _, w := range z.watches {
			p.Rules[w.Name] = w.Holds
		}
		f.Presence = append(f.Presence, p)
	}
}

// endings returns the events that end the rules which hold.
func (s *site) endings() (events []codecs.Event) {
	for _, z := range s.zones {
		for _, w := range z.watches {
			if w.Holds {
				events = append(events, s.event(w, false))
			}
		}
	}
	return events
}
