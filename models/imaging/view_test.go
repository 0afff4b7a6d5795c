package imaging_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/models/imaging"
)

func TestViewKeepsItsPixelsAliveUntilItIsClosed(t *testing.T) {
	plane := codecs.NewPlane(64, 64)
	pixels := weak.Make(&plane.Pix[0])
	matrix, err := imaging.View(plane)
	require.NoError(t, err)

	runtime.GC()
	require.True(t, pixels.Value() != nil, "the pixels were freed under OpenCV")

	matrix.Close()
	runtime.GC()
	require.True(t, pixels.Value() == nil, "the pixels outlive the matrix")
}
