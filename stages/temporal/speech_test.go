package temporal

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
)

// part gives a face eyes that are 100 pixels apart, and lips with this share of that between them.
func part(f *codecs.Face, gap float64) {
	f.Landmarks[2*45] = 100
	for lower := 65; lower <= 67; lower++ {
		f.Landmarks[2*lower+1] = float32(100 * gap)
	}
}

// syllables is the gap of lips that open and close at a rate.
func syllables(pts, rate float64) float64 { return 0.04 * (1 - math.Cos(2*math.Pi*rate*pts)) }

// alone plays one face, which change may alter, for six seconds.
func alone(fps float64, change func(f *codecs.Face, pts float64)) *result {
	return play(settings, fps, 6, true, func(pts float64) []codecs.Face {
		f := person(1, pts, 0)
		change(&f, pts)
		return []codecs.Face{f}
	})
}

func TestSpeechIsFoundAtAnyRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fps, rate := rapid.Float64Range(10, 60).Draw(t, "fps"), rapid.Float64Range(2, 4).Draw(t, "syllables a second")
		faces := alone(fps, func(f *codecs.Face, pts float64) { part(f, syllables(min(max(pts-1, 0), 3), rate)) }).faces
		require.Nil(t, faces[0].Speaking, "one frame shows no motion")
		for i, f := range faces {
			if pts := float64(i) / fps; pts > 1.6 && pts < 4 {
				require.True(t, *f.Speaking, pts)
			} else if pts > 0 && pts < 1 || pts > 4.7 {
				require.False(t, *f.Speaking, pts)
			}
		}
	})
}

func TestOtherMotionIsNoSpeech(t *testing.T) {
	for name, gap := range map[string]func(pts float64) float64{
		"a smile": func(pts float64) float64 { return min(max(0.6-math.Abs(pts-3), 0), 0.1) },
		"a yawn":  func(pts float64) float64 { return 0.4 * math.Exp(-2*(pts-3)*(pts-3)) },
		"jitter":  func(pts float64) float64 { return 0.05 + 0.01*math.Sin(80*pts) },
	} {
		for _, f := range alone(30, func(f *codecs.Face, pts float64) { part(f, gap(pts)) }).faces[1:] {
			require.False(t, *f.Speaking, name)
		}
	}
}

func TestSpeakingIsUnknownWhereItCannotBeSeen(t *testing.T) {
	talk := func(f *codecs.Face, pts float64) { part(f, syllables(pts, 3)) }
	covered := func(f *codecs.Face, pts float64) {
		talk(f, pts)
		f.Units[codecs.AU25] = float32(math.NaN())
	}
	for _, f := range append(alone(5, talk).faces, alone(30, covered).faces...) {
		require.Nil(t, f.Speaking)
	}
}

func TestEpisodeInDoubtNeedsItsUnits(t *testing.T) {
	const happy, sad = 1, 2
	talk := func(f *codecs.Face, pts float64) { part(f, syllables(pts, 3)) }
	lids := func(f *codecs.Face, _ float64) { f.Units[codecs.AU45] = 3 }
	pitch := func(degrees float32) func(*codecs.Face, float64) {
		return func(f *codecs.Face, _ float64) { f.Pose.Pitch = degrees }
	}
	for name, c := range map[string]struct {
		label    int
		doubt    func(f *codecs.Face, pts float64)
		units    map[int]float32
		episodes int
	}{
		"sober speech":            {happy, talk, map[int]float32{codecs.AU12: 0.7}, 0},
		"a smile in speech":       {happy, talk, map[int]float32{codecs.AU12: 3}, 1},
		"a faint smile, lids low": {happy, lids, nil, 1},
		"sadness, gaze level":     {sad, pitch(0), nil, 1},
		"reading":                 {sad, lids, nil, 0},
		"looking down":            {sad, pitch(-20), nil, 0},
		"weeping":                 {sad, lids, map[int]float32{codecs.AU04: 2, codecs.AU15: float32(math.NaN())}, 1},
		"a bowed head":            {sad, pitch(-40), map[int]float32{codecs.AU04: 2}, 0},
		"a blink in sadness": {sad, func(f *codecs.Face, pts float64) {
			f.Units[codecs.AU45] = float32(5 * smile(pts, 3, 0.2))
		}, nil, 1},
		"a smile's shape in each syllable": {happy, func(f *codecs.Face, pts float64) {
			talk(f, pts)
			f.Units[codecs.AU12] = float32(35 * syllables(pts, 3))
		}, nil, 0},
	} {
		r := alone(30, func(f *codecs.Face, pts float64) {
			p := float32(smile(pts, 3, 2))
			f.Probabilities[0] = 1 - p
			f.Probabilities[c.label] = p
			for unit, value := range c.units {
				f.Units[unit] = value
			}
			c.doubt(f, pts)
		})
		require.Len(t, r.episodes, c.episodes, name)
	}
}

func TestCoveredMouthDoesNotMakeAPersonStatic(t *testing.T) {
	faces := play(settings, 10, 90, true, func(pts float64) []codecs.Face {
		f := person(1, 0, 0)
		f.Units[codecs.AU25] = float32(1 + math.Sin(10*pts))
		if pts < 1 {
			f.Units[codecs.AU25] = float32(math.NaN())
		}
		return []codecs.Face{f}
	}).faces
	require.False(t, faces[len(faces)-1].Static)
}

func TestPersonInProfileOrInSunglassesIsNotStatic(t *testing.T) {
	for _, face := range play(settings, 10, 90, true, func(pts float64) []codecs.Face {
		turned, shaded := person(1, 0, 0), person(2, pts, 0)
		if pts > 1 && pts < 88 {
			turned.Pose = nil
		}
		shaded.Occluded = new(true)
		return []codecs.Face{turned, shaded}
	}).faces {
		require.False(t, face.Static, face.Track)
	}
}
