package detect

import (
	"image"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/models/imaging"
	"mien/stages/decode"
)

// withoutDetector has the real networks, but its detector sees nothing.
type withoutDetector struct{ Networks }

func (withoutDetector) Detect(*codecs.Picture, face.View) ([]face.Detection, error) { return nil, nil }

const portraitSide = 240

// portrait returns a picture of one face, which fills a third of it and is turned counterclockwise by an angle.
func (s studio) portrait(angle float64) yuv {
	f, err := decode.OneFrame(s.Context(), kit.Sample(s.T, kit.Portrait), 0)
	require.NoError(s, err)
	defer f.DropPicture()
	found, err := search(s.detector.networks, f, []codecs.Box{whole(f)}, Filter{}.Smallest(f))
	require.NoError(s, err)
	around := found[0].Region()
	around.Side = 3 * found[0].Box.W
	around.Angle += angle
	view, err := viewOf(f.Picture, around.View(portraitSide).ToFrame, portraitSide, portraitSide)
	require.NoError(s, err)
	return view
}

// guessed returns the faces that are found in a picture without the detector.
func (s studio) guessed(picture yuv) sightings {
	blind := studio{s.T, &Detector{networks: withoutDetector{s.detector.networks}}}
	f := picture.frame(0)
	guesses, err := search(blind.detector.networks, f, []codecs.Box{whole(f)}, Filter{}.Smallest(f))
	require.NoError(s, err)
	return blind.verified(f, guesses)
}

func TestLeaningFaceThatTheDetectorMissesIsReadAsItLies(t *testing.T) {
	s := newStudio(t)
	for _, degrees := range []float64{-45, 0, 45} {
		found := s.guessed(s.portrait(degrees * math.Pi / 180))
		require.Len(t, found, 1, degrees)
		require.InDelta(t, -degrees, found[0].region.Angle*180/math.Pi, 8)
	}
}

func TestMaskedFaceThatTheDetectorMissesIsFound(t *testing.T) {
	s := newStudio(t)
	picture := s.portrait(0)
	imaging.Fill(picture[0], image.Rect(100, 132, 140, 152), 200)
	found := s.guessed(picture)
	require.Len(t, found, 1)
	require.Less(t, found[0].fit.Mouth, float32(face.Seen))
}
