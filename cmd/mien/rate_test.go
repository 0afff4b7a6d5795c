package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/sinks/results"
)

func TestAFolderOfNumberedFramesIsOneClipAtTheGivenRate(t *testing.T) {
	t.Parallel()
	frames, dir := t.TempDir(), t.TempDir()+"/results"
	image := kit.Read(t, kit.FFmpeg(t, "a.png", "-f", "lavfi", "-i", "testsrc=s=64x48", "-frames:v", "1"))
	for _, name := range []string{"f1.png", "f2.png", "f3.png"} {
		kit.Write(t, frames+"/"+name, image)
	}
	require.Contains(t, mien(t, 0, "run", frames+"/f%d.png", "-o", dir).stderr.String(), "does not tell its frame rate")
	require.NotContains(t, mien(t, 0, "run", frames, "--frame-rate", "10", "--again", "-o", dir).stderr.String(), "frame rate")

	folder, err := results.Open(dir)
	require.NoError(t, err)
	var pts []float64
	require.NoError(t, folder.Scan("frames", []string{"pts"}, func(row results.Row) error {
		pts = append(pts, row.Float(0))
		return nil
	}))
	require.Equal(t, []float64{0, 0.1, 0.2}, pts)
	mien(t, 0, "annotate", dir, "-o", t.TempDir()+"/a.mp4")
}
