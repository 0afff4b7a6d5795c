package temporal

import (
	"cmp"
	"math"
	"slices"

	"mien/codecs"
)

const (
	// An episode lasts while its expression's probability is above onset, across dips of up to dip
	// seconds, and counts if it reaches certain on a face of good quality.
	onset, certain, dip = 0.3, 0.5, 0.25
	// micro is the longest micro-expression, in seconds. It needs the lips to rest for calm seconds
	// before and after, because speech makes brief shapes that look like expressions. They may move
	// for lead seconds beyond it, as the expression itself builds and fades.
	micro, calm, lead = 0.5, 0.6, 0.15
)

// episodes finds those of one track, in the raw probabilities: smoothing would erase the short ones.
type episodes struct {
	track  int64
	labels []string
	open   []*episode
	lips   lips
	// last is the pts of the last face.
	last float64
}

type episode struct {
	codecs.Episode
	label int
	// counts is set once it has reached certain, and seen if the face was read just before it began.
	counts, seen, over bool
	apex               apex
}

func newEpisodes(track int64, labels []string) episodes {
	return episodes{track: track, labels: labels, last: math.Inf(-1)}
}

// read takes a face in a frame that stands for the step seconds around its pts.
func (es *episodes) read(face *codecs.Face, pts float64, time int64, step float64) {
	es.lips.read(float64(face.Units[codecs.AU25]), pts)
	watched := pts-es.last < 1.5*step
	es.last = pts
	for label, p := range face.Probabilities {
		if p < onset || es.labels[label] == "neutral" {
			continue
		}
		e := es.current(label)
		if e == nil {
			e = &episode{label: label, seen: watched, Episode: codecs.Episode{Track: es.track, Emotion: es.labels[label], Start: pts, Time: time}}
			if watched {
				e.Start -= step / 2
			}
			es.open = append(es.open, e)
		}
		e.End, e.Peak = pts, max(e.Peak, p)
		e.counts = e.counts || p >= certain && face.Quality >= codecs.GoodQuality
		e.apex.read(face.Probabilities, label, pts)
	}
}

func (es *episodes) current(label int) *episode {
	for _, e := range es.open {
		if e.label == label && !e.over {
			return e
		}
	}
	return nil
}

// settle appends to done the episodes that are decided at pts, which is all of them if the track has ended.
func (es *episodes) settle(done []codecs.Episode, pts, step float64, ended bool) []codecs.Episode {
	open := es.open[:0]
	for _, e := range es.open {
		faded := es.last > e.End // and not cut short by the face's leaving
		e.over = e.over || ended || pts-e.End > dip && pts > e.End+step/2
		if !ended && (!e.over || pts < e.End+calm) {
			open = append(open, e)
			continue
		}
		if e.Apex = e.apex.pts(); faded {
			e.End += step / 2
		}
		// Only one that was seen whole is known to be short; a short piece of another is left out.
		e.Micro = e.End-e.Start <= micro
		if e.counts && (!e.Micro || e.seen && faded && es.lips.rest(e.Start-calm, e.Start-lead) && es.lips.rest(e.End+lead, e.End+calm)) {
			done = append(done, e.Episode)
		}
	}
	es.open = open
	return done
}

// apex finds the top of an episode. Probabilities level off near 1, so it goes by their log-odds.
type apex struct{ moments []moment }

type moment struct{ pts, logOdds float64 }

func stronger(a, b moment) int { return cmp.Compare(a.logOdds, b.logOdds) }

func (a *apex) read(p codecs.Floats, label int, pts float64) {
	const most = 1024
	rest := 1e-12
	for i, v := range p {
		if i != label {
			rest += float64(v)
		}
	}
	if a.moments = append(a.moments, moment{pts, math.Log(float64(p[label]) / rest)}); len(a.moments) == most {
		for i := range most / 2 { // An episode may last for hours.
			a.moments[i] = slices.MaxFunc(a.moments[2*i:][:2], stronger)
		}
		a.moments = a.moments[:most/2]
	}
}

// pts returns the centre of mass of the hill around the strongest moment, which is steadier than
// that moment itself.
func (a *apex) pts() float64 {
	const depth = 2.5
	strongest := slices.MaxFunc(a.moments, stronger)
	top, foot := slices.Index(a.moments, strongest), strongest.logOdds-depth
	for top > 0 && a.moments[top-1].logOdds > foot {
		top--
	}
	var mass, offset float64
	for _, m := range a.moments[max(top, 0):] {
		if m.logOdds <= foot {
			break
		}
		mass, offset = mass+m.logOdds-foot, offset+(m.logOdds-foot)*(m.pts-strongest.pts)
	}
	return strongest.pts + offset/mass
}

// lips remembers how far the lips were parted over the last seconds.
type lips struct{ pts, parted []float64 }

func (l *lips) read(parted, pts float64) {
	for len(l.pts) > 0 && l.pts[0] < pts-(micro+2*calm+dip) {
		l.pts, l.parted = l.pts[1:], l.parted[1:]
	}
	l.pts, l.parted = append(l.pts, pts), append(l.parted, parted)
}

// rest reports whether the lips kept still between two times.
func (l *lips) rest(from, to float64) bool {
	const still = 0.6 // of AU25
	least, most := math.Inf(1), math.Inf(-1)
	for i, pts := range l.pts {
		if pts >= from && pts <= to {
			least, most = min(least, l.parted[i]), max(most, l.parted[i])
		}
	}
	return most-least < still
}
