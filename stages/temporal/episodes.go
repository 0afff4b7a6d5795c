package temporal

import (
	"math"
	"slices"

	"mien/codecs"
)

const (
	// An episode lasts while its expression's probability is at least onset, across dips of up to
	// longestDip seconds. It counts if it reaches certain on a face of good quality.
	onset      = 0.3
	certain    = 0.5
	longestDip = 0.25

	// micro is the longest micro-expression, in seconds.
	micro = 0.5
	// A face that is on its way to one expression can look like another for a moment. So a
	// micro-expression must lead every other expression but neutral by this much probability, and not
	// only while in doubt or while the lids are lowered: a blink changes what a face looks like too.
	clearLead = 0.3
	// Speech makes brief shapes that look like expressions too. So the lips must rest for calm seconds before
	// and after a micro-expression, but for the margin in which the expression builds and fades.
	calm   = 0.6
	margin = 0.15
)

// episodes finds those of one track, in the raw probabilities: smoothing would erase the short ones.
type episodes struct {
	track   int64
	labels  []string
	neutral int
	open    []*episode
	lips    *lips
	// last is the pts of the last face.
	last float64
}

type episode struct {
	codecs.Episode
	label int
	apex  apex
	trust trust
	// certain is set once the episode counts, and clear once it has had a clear lead.
	certain, clear bool
	// seenToBegin is set if the face was read just before the episode. over is set once it cannot go on.
	seenToBegin, over bool
}

func newEpisodes(track int64, labels []string, lips *lips) episodes {
	return episodes{track: track, labels: labels, neutral: slices.Index(labels, "neutral"), lips: lips, last: math.Inf(-1)}
}

// read takes a face in a frame that stands for the step seconds around its pts.
func (es *episodes) read(face *codecs.Face, pts float64, time int64, step float64) {
	watched := pts-es.last < 1.5*step
	es.last = pts
	for label, p := range face.Probabilities {
		if p < onset || label == es.neutral {
			continue
		}
		e := es.current(label)
		if e == nil {
			e = &episode{label: label, seenToBegin: watched, trust: trust{since: pts}}
			e.Episode = codecs.Episode{Track: es.track, Emotion: es.labels[label], Start: pts, Time: time}
			if watched {
				e.Start -= step / 2
			}
			es.open = append(es.open, e)
		}
		e.End = pts
		e.Peak = max(e.Peak, p)
		e.apex.read(face.Probabilities, label, pts)
		inDoubt := doubtful(face, e.Emotion, es.lips.midWord(pts))
		e.trust.read(inDoubt, pts)
		if p >= certain && face.Quality >= codecs.GoodQuality {
			e.certain = true
			e.clear = e.clear || p-es.strongestRival(face.Probabilities, label) >= clearLead && !inDoubt && !lidsLowered(face)
		}
	}
}

func (es *episodes) strongestRival(probabilities codecs.Floats, label int) (strongest float32) {
	for other, p := range probabilities {
		if other != label && other != es.neutral {
			strongest = max(strongest, p)
		}
	}
	return strongest
}

func (es *episodes) current(label int) *episode {
	for _, e := range es.open {
		if e.label == label && !e.over {
			return e
		}
	}
	return nil
}

// settle appends to done the episodes that are decided at pts, and forgets them.
func (es *episodes) settle(done []codecs.Episode, pts, step float64) []codecs.Episode {
	es.open = slices.DeleteFunc(es.open, func(e *episode) bool {
		e.over = e.over || pts-e.End > longestDip && pts > e.End+step/2
		decided := e.over && pts >= e.End+calm
		if decided {
			done = es.report(done, e, step)
		}
		return decided
	})
	return done
}

// cutOff appends to done the open episodes, as they are if the track ends now. It changes nothing.
func (es *episodes) cutOff(done []codecs.Episode, step float64) []codecs.Episode {
	for _, e := range es.open {
		done = es.report(done, e, step)
	}
	return done
}

// report appends an episode's row to done, if the episode counts.
func (es *episodes) report(done []codecs.Episode, e *episode, step float64) []codecs.Episode {
	if !e.certain {
		return done
	}
	row := e.Episode
	row.Apex = e.apex.pts()
	faded := es.last > row.End // and not cut short by the face's leaving
	if faded {
		row.End += step / 2
	}
	row.Micro = row.End-row.Start <= micro
	if row.Micro {
		// Only an episode that was seen whole is known to be short, and not a piece of a longer one.
		whole := e.seenToBegin && faded
		silent := es.lips.rest(row.Start-calm, row.Start-margin) && es.lips.rest(row.End+margin, row.End+calm)
		if !whole || !silent || !e.clear {
			return done
		}
	} else if !e.trust.believed() {
		return done
	}
	return append(done, row)
}
