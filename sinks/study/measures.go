package study

import (
	"math"
	"slices"

	"mien/codecs"
	"mien/sinks/results"
)

// slowestForBlinks is the longest time between frames at which blinks are counted. A blink lasts about as long.
const slowestForBlinks = 0.125

// measures are what is averaged over time.
type measures struct {
	labels []string
	// names start with the labels' probabilities. All but the last, the blink rate, are columns of faces.
	names []string
	// speaking and eyes are places in names.
	speaking, eyes int
}

func newMeasures(folder *results.Folder) *measures {
	names := append(folder.Probabilities(), "valence")
	for _, unit := range codecs.Units {
		names = append(names, unit.Name)
	}
	names = append(names, "arousal", "yaw", "pitch", "roll", "gaze_yaw", "gaze_pitch", "speaking", "blink_rate")
	return &measures{
		labels:   folder.Run.Labels,
		names:    names,
		speaking: slices.Index(names, "speaking"),
		eyes:     slices.Index(names, "au45"),
	}
}

func (m *measures) columns() []string { return m.names[:len(m.names)-1] }

// read fills values from a row whose columns for the measures start at first.
func (m *measures) read(row results.Row, first int, values []float64) {
	for i := range m.columns() {
		switch {
		case !row.Known(first + i):
			values[i] = math.NaN()
		case i != m.speaking:
			values[i] = row.Float(first + i)
		case row.Flag(first + i):
			values[i] = 1
		default:
			values[i] = 0
		}
	}
}

// countBlink gives a sample its blink rate, so that the mean over time is blinks a minute: a blink counts in the
// frame in which the eyes shut. It returns whether they are shut.
func (m *measures) countBlink(s sample, wereShut bool) (shut bool) {
	rate, closure := &s.values[len(m.names)-1], s.values[m.eyes]
	shut = closure >= codecs.EyesShut
	switch seconds := s.to - s.from; {
	case math.IsNaN(closure) || onGrid(seconds) > slowestForBlinks:
		*rate = math.NaN()
	case shut && !wereShut:
		*rate = 60 / seconds
	default:
		*rate = 0
	}
	return shut
}
