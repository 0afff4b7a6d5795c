package study

import (
	"io"
	"math"
	"slices"

	"mien/codecs/sheet"
	"mien/sinks/format"
)

// Write writes a row for each participant and trial.
func (s *Study) Write(to io.Writer, f format.Format) error {
	w := &writer{to: to, format: f}
	for _, p := range s.everyone {
		for _, t := range p.trials {
			s.writeTrial(w, p, t)
			s.eachScore(p, t, func(name string, value float64, whole bool) {
				if whole {
					w.count(name, value)
				} else {
					w.number(name, value)
				}
			})
			w.endRow()
		}
	}
	return w.close()
}

// WriteCourses writes a row for each participant, trial and bin. The design must have asked for Courses.
func (s *Study) WriteCourses(to io.Writer, f format.Format) error {
	w := &writer{to: to, format: f}
	for _, p := range s.everyone {
		for _, t := range p.trials {
			for _, b := range s.binsOf(t) {
				tally := p.between(b.from, b.to, s.measures)
				s.writeTrial(w, p, t)
				w.number("time", b.from-t.onset)
				w.number("usable", tally.seconds/(b.to-b.from))
				for i, name := range s.measures.names {
					w.number(name, tally.mean(i))
				}
				w.endRow()
			}
		}
	}
	return w.close()
}

// writeTrial writes the cells that tell which trial a row is of.
func (s *Study) writeTrial(w *writer, p *participant, t trial) {
	w.text("participant", p.name)
	w.text("stream", p.recording.name)
	if s.hasEvents() {
		w.text("stimulus", t.stimulus)
	}
	w.number("onset", t.onset)
	w.number("offset", t.offset)
	for _, header := range s.eventExtras.headers {
		w.carry(header, t.extras[sheet.Key(header)])
	}
	for _, header := range s.participantExtras.headers {
		w.carry(header, p.extras[sheet.Key(header)])
	}
}

// eachScore calls do with each number of a trial's row, in order. whole is set for a count.
func (s *Study) eachScore(p *participant, t trial, do func(name string, value float64, whole bool)) {
	m := s.measures
	during := p.between(t.onset, t.offset, m)
	// Where there was no face, there is no 0 either.
	ifSeen := func(value float64) float64 {
		if during.seconds == 0 {
			return math.NaN()
		}
		return value
	}
	do("usable", during.seconds/(t.offset-t.onset), false)
	for i, name := range m.names {
		do(name, during.mean(i), false)
	}
	if s.hasEvents() {
		before := p.between(t.onset-s.Baseline, t.onset, m)
		do("baseline_usable", before.seconds/s.Baseline, false)
		for i, name := range m.names {
			do(name+"_change", during.mean(i)-before.mean(i), false)
		}
	}
	for i, label := range m.labels {
		do("time_"+label, ifSeen(during.labels[i].seconds), false)
	}
	for i, label := range m.labels {
		peak, latency := during.labels[i].peak, during.labels[i].peakAt-t.onset
		if math.IsInf(peak, 0) {
			peak, latency = math.NaN(), math.NaN()
		}
		do("peak_"+label, peak, false)
		do("latency_"+label, latency, false)
	}
	episodes := p.episodesIn(onGrid(t.onset), onGrid(t.offset))
	do("episodes", ifSeen(float64(len(episodes))), true)
	for _, label := range m.labels {
		if label != "neutral" {
			own := slices.DeleteFunc(slices.Clone(episodes), func(e episode) bool { return e.label != label })
			do("episodes_"+label, ifSeen(float64(len(own))), true)
		}
	}
}
