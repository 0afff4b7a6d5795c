package temporal

import (
	"math"

	"mien/codecs"
)

// track is the state of one face.
type track struct {
	labels int
	// seen is the pts of its last face, and last that of its last face with a mesh.
	seen, last float64

	lips     *lips
	steadier steadier
	life     life
	mood     mood
	episodes episodes
}

func newTrack(id int64, labels []string) *track {
	lips := newLips()
	return &track{labels: len(labels), last: math.Inf(-1), lips: lips, episodes: newEpisodes(id, labels, lips)}
}

// read takes the track's face in a frame that is step seconds after the stream's last.
func (t *track) read(f *codecs.Frame, face *codecs.Face, step float64) {
	t.seen = f.PTS
	if face.Pose != nil && len(face.Units) == len(codecs.Units) && len(face.Probabilities) == t.labels {
		gap := max(f.PTS-t.last, 1e-3) // infinite at first, so that each filter starts from this face
		t.last = f.PTS
		face.Speaking = t.lips.read(face, f.PTS)
		t.life.read(face, f.PTS, gap, step)
		t.episodes.read(face, f.PTS, f.Time, step)
		t.mood.read(face, gap)
		t.steadier.read(face, gap)
	}
	face.Static = t.life.static()
}

// share is how far a low-pass filter with the time constant tau moves toward its input in gap seconds.
func share(gap, tau float64) float64 { return 1 - math.Exp(-gap/tau) }
