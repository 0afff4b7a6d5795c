package face_test

import (
	"image"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/models/face"
	"mien/models/imaging"
	"mien/models/inference"
)

func openUnits(t testing.TB) *face.UnitReader {
	reader, err := face.OpenUnitReader(inference.CPU)
	require.NoError(t, err)
	t.Cleanup(reader.Close)
	return reader
}

func TestUnitsReadOnlyTheirOwnRegion(t *testing.T) {
	const side, cheeks = face.UnitsPatch, 27
	reader := openUnits(t)
	bare, err := reader.Read(imaging.Static(side, side))
	require.NoError(t, err)
	for i, other := range []image.Rectangle{image.Rect(0, cheeks, side, side), image.Rect(0, 0, side, cheeks)} {
		aligned := imaging.Static(side, side)
		imaging.Fill(aligned, other, 0)
		covered, err := reader.Read(aligned)
		require.NoError(t, err)
		for unit := range bare[:codecs.AU17] {
			require.Equal(t, slices.Contains(face.UnitRegions[i].Units, unit), bare[unit] == covered[unit])
		}
	}
	_, err = reader.Read(imaging.Static(side, side-1))
	require.ErrorContains(t, err, "48×47 pixels")
}

func BenchmarkUnits(b *testing.B) {
	reader, aligned := openUnits(b), imaging.Static(face.UnitsPatch, face.UnitsPatch)
	for b.Loop() {
		if _, err := reader.Read(aligned); err != nil {
			b.Fatal(err)
		}
	}
}
