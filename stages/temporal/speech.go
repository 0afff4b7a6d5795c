package temporal

import (
	"math"

	"mien/codecs"
)

const (
	// A stroke opens or closes the lips by this share of the eyes' span, some 2 mm, within strokeTime seconds.
	stroke, strokeTime = 0.025, 0.21
	// A syllable is a stroke that begins within this many seconds of one the other way. A smile or a yawn is slower.
	syllable = 0.4
	// Speech goes on for so many seconds after its last syllable.
	pause = 0.55
	// slowest is the most seconds between frames at which syllables are seen.
	slowest = 1.0 / 8
)

// lips finds speech in the gap between the lips, and remembers that gap over the last seconds.
type lips struct {
	readings []lipReading
	// began and moved are the first pts and the last of the last stroke, and spoke is that of the last syllable.
	began, moved, spoke float64
	// opening is set if the last stroke opened the lips.
	opening bool
}

type lipReading struct{ pts, gap float64 }

func newLips() *lips { return &lips{began: math.Inf(-1), moved: math.Inf(-1), spoke: math.Inf(-1)} }

// read takes a face whose landmarks are not yet smoothed. It returns whether the face is speaking, or nil
// if that cannot be told.
func (l *lips) read(face *codecs.Face, pts float64) *bool {
	const memory = micro + 2*calm + longestDip
	for len(l.readings) > 0 && l.readings[0].pts < pts-memory {
		l.readings = l.readings[1:]
	}
	if covered := math.IsNaN(float64(face.Units[codecs.AU25])); covered || len(face.Landmarks) != 2*codecs.LandmarkPoints {
		return nil
	}
	watched := len(l.readings) > 0 && pts-l.readings[len(l.readings)-1].pts < 1.01*slowest
	gap := lipGap(face)
	l.readings = append(l.readings, lipReading{pts, gap})
	if !watched {
		return nil
	}

	least, most := l.extremes(max(pts-strokeTime, l.moved), pts)
	opens, closes := gap-least >= stroke, most-gap >= stroke
	if opens != closes {
		l.move(opens, pts)
	}
	return new(pts-l.spoke <= pause)
}

// move takes a stroke, which may be the last one going on.
func (l *lips) move(opens bool, pts float64) {
	if opens != l.opening || pts-l.moved > strokeTime {
		if opens != l.opening && pts-l.began <= syllable {
			l.spoke = pts
		}
		l.began = pts
	}
	l.opening = opens
	l.moved = pts
}

// midWord reports whether speech is shaping the mouth just now. In a pause of the speech it is not.
func (l *lips) midWord(pts float64) bool { return pts-l.spoke <= pause && pts-l.moved <= strokeTime }

// lipGap returns the gap between the inner lips, as a share of the span that the eyes have from the front.
func lipGap(face *codecs.Face) float64 {
	point := func(i int) codecs.Point {
		return codecs.Point{X: float64(face.Landmarks[2*i]), Y: float64(face.Landmarks[2*i+1])}
	}
	gap := (point(61).Distance(point(67)) + point(62).Distance(point(66)) + point(63).Distance(point(65))) / 3
	return gap * math.Cos(float64(face.Pose.Yaw)*math.Pi/180) / max(point(36).Distance(point(45)), 1)
}

// extremes returns the least and the greatest gap between two times.
func (l *lips) extremes(from, to float64) (least, most float64) {
	least, most = math.Inf(1), math.Inf(-1)
	for _, reading := range l.readings {
		if reading.pts >= from && reading.pts <= to {
			least = min(least, reading.gap)
			most = max(most, reading.gap)
		}
	}
	return least, most
}

// rest reports whether the lips kept still between two times.
func (l *lips) rest(from, to float64) bool {
	least, most := l.extremes(from, to)
	return most-least < stroke
}
