package temporal

import (
	"math"
	"slices"

	"mien/codecs"
)

// attentive is the degrees within which a head that points at the camera faces it.
const attentive = 25

func facesCamera(face *codecs.Face) bool {
	return face.Pose != nil && math.Hypot(float64(face.Pose.Yaw), float64(face.Pose.Pitch)) <= attentive
}

// isIn reports whether a face is in a zone. The zone with no name is the whole view.
func isIn(face *codecs.Face, zone string) bool {
	return zone == "" || slices.Contains(face.Zones, zone)
}

// tally sums up the readings of usable faces.
type tally struct {
	faces int
	sums  []float64
	// valences counts the faces that had a valence.
	valences int
	valence  float64
}

// tallyOf returns that of one face, which is empty unless the face is usable.
func tallyOf(face *codecs.Face, valenceOf codecs.ValenceOf) (t tally) {
	if !face.Usable() {
		return t
	}
	t.faces = 1
	t.sums = make([]float64, len(face.Probabilities))
	for i, p := range face.Probabilities {
		t.sums[i] = float64(p)
	}
	if valence, known := valenceOf(face); known {
		t.valences = 1
		t.valence = float64(valence)
	}
	return t
}

func (t *tally) add(other tally) {
	t.faces += other.faces
	t.valences += other.valences
	t.valence += other.valence
	t.sums = append(t.sums, make([]float64, max(len(other.sums)-len(t.sums), 0))...)
	for i, sum := range other.sums {
		t.sums[i] += sum
	}
}

func (t *tally) mood() (m codecs.Mood) {
	for _, sum := range t.sums {
		m.Means = append(m.Means, float32(sum/float64(t.faces)))
	}
	if t.valences > 0 {
		m.Valence = new(float32(t.valence / float64(t.valences)))
	}
	return m
}

// sighting is a face of the current frame, with what its track knows.
type sighting struct {
	*codecs.Face
	// alive is set once the track has shown a sign of life.
	alive bool
	tally tally
}
