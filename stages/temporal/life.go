package temporal

import (
	"math"

	"mien/codecs"
)

// life tells a person from a picture of one. A picture may cross the frame, but it does not turn,
// blink or open its mouth.
type life struct {
	// level is the slow mean of each sign, and quick a fast one.
	level, quick [4]float64
	// until is the pts up to which the face is taken for a person's, and last that of its last mesh.
	until, last float64
	// known is set once a face has been read, and shown once one has shown a sign of life.
	known, shown bool
}

// sign is a value of the face that a picture cannot change. It counts once its mean over tau seconds
// has moved by change.
type sign struct{ value, change, tau float32 }

// read takes a face whose last mesh was gap seconds ago, in a frame that is step seconds after the last.
func (l *life) read(face *codecs.Face, pts, gap, step float64) {
	// A new face has a few seconds to show a sign of life, and each sign counts for a minute.
	const trial, credit = 4, 60
	if !l.known {
		l.known = true
		l.until = pts + trial
	} else if !l.static() {
		l.until += max(gap-step, 0) // A face with no mesh could show no sign.
	}
	l.last = pts
	signs := [len(l.level)]sign{
		{face.Pose.Yaw, 3, 0.2},
		{face.Pose.Pitch, 3, 0.2},
		{face.Units[codecs.AU25], 0.7, 0.08},
		{face.Units[codecs.AU45], 1.5, 0.03},
	}
	for i, sign := range signs {
		if math.IsNaN(float64(sign.value)) { // Its region is covered.
			continue
		}
		l.quick[i] += share(gap, float64(sign.tau)) * (float64(sign.value) - l.quick[i])
		l.level[i] += share(gap, trial) * (float64(sign.value) - l.level[i])
		if math.Abs(l.quick[i]-l.level[i]) > float64(sign.change) {
			l.shown = l.shown || !face.Covered() // A hand that passes a picture moves its mesh too.
			l.until = pts + credit
		}
	}
}

func (l *life) static() bool { return l.known && l.last > l.until }
