package temporal

import (
	"math"

	"mien/codecs"
)

// track is the state of one face.
type track struct {
	labels    int
	calibrate bool
	// seen is the pts of its last face, and last that of its last face with a mesh.
	seen, last float64

	baseline baseline
	lids     lids
	steadier steadier
	life     life
	mood     mood
	episodes episodes
}

func newTrack(id int64, labels []string, calibrate bool) *track {
	return &track{labels: len(labels), calibrate: calibrate, last: math.Inf(-1), episodes: newEpisodes(id, labels)}
}

// read takes the track's face in a frame that is step seconds after the stream's last.
func (t *track) read(f *codecs.Frame, face *codecs.Face, step float64) {
	t.seen = f.PTS
	if face.Pose != nil && len(face.Units) == len(codecs.Units) && len(face.Probabilities) == t.labels {
		gap := max(f.PTS-t.last, 1e-3) // infinite at first, so that each filter starts from this face
		t.last = f.PTS
		t.life.read(face, f.PTS, gap)
		t.episodes.read(face, f.PTS, f.Time, step)
		t.mood.read(face, gap)
		t.steadier.read(face, gap)
		t.readUnits(face, gap, step)
	}
	face.Static = t.life.static(f.PTS)
}

// readUnits measures the action units from the track's resting face, and finds blinks.
func (t *track) readUnits(face *codecs.Face, gap, step float64) {
	blink := t.lids.blink(face.Units[codecs.AU45], gap)
	if t.calibrate {
		t.baseline.subtract(face.Units, blink > blinking/2, step*float64(face.Quality))
	}
	face.Units[codecs.AU45] = max(face.Units[codecs.AU45], blink)
	if blink >= blinking {
		face.Gaze = nil
	}
	for i, v := range face.Units {
		face.Units[i] = min(max(v, 0), 5)
	}
}

// share is how far a low-pass filter with the time constant tau moves toward its input in gap seconds.
func share(gap, tau float64) float64 { return 1 - math.Exp(-gap/tau) }
