package temporal

import (
	"math"

	"mien/codecs"
)

// track is the state of one face.
type track struct {
	settings *Settings
	// born and seen are the pts of its first and last frames, and last that of the last with a mesh.
	born, seen, last float64
	baseline         baseline
	lids             lids
	steadier         steadier
	life             life
	mood             mood
	episodes         episodes
}

func newTrack(id int64, pts float64, settings *Settings) *track {
	return &track{settings: settings, born: pts, last: math.Inf(-1), episodes: newEpisodes(id, settings.Labels)}
}

// read takes the track's face in a frame that is step seconds after the stream's last.
func (t *track) read(f *codecs.Frame, face *codecs.Face, step float64) {
	t.seen = f.PTS
	if face.Pose != nil && len(face.Units) == len(codecs.Units) && len(face.Probabilities) == len(t.settings.Labels) {
		gap := max(f.PTS-t.last, 1e-3) // infinite at first, so that each filter starts from this face
		t.last = f.PTS
		t.life.read(face, f.PTS, gap)
		t.episodes.read(face, f.PTS, f.Time, step)
		t.mood.read(face, gap)
		t.steadier.read(face, gap)
		blink := t.lids.blink(face.Units[codecs.AU45], gap)
		if t.settings.Calibrate {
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
	face.Static = t.life.static(f.PTS)
}

// share is how far a low-pass filter with the time constant tau moves toward its input in gap seconds.
func share(gap, tau float64) float64 { return 1 - math.Exp(-gap/tau) }
