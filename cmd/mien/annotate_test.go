package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

func TestAnnotatedVideoKeepsTheSourcesTiming(t *testing.T) {
	t.Parallel()
	uneven := excerpt(t, "uneven.mkv", "3", "-vf", "select='lt(n,10)+not(mod(n,7))',transpose=clock", "-fps_mode", "vfr")
	phone := kit.FFmpeg(t, "phone.mp4", "-display_rotation", "90", "-i", uneven, "-c", "copy")
	dir, drawn := analyse(t, phone, "--gaze"), t.TempDir()+"/-%d: a.mp4"
	mien(t, 0, "annotate", dir, "-o", drawn)
	want, got := kit.Rows(t, dir, "frames"), kit.Rows(t, analyse(t, drawn), "frames")
	require.InDeltaSlice(t, kit.Column(want, "pts"), kit.Column(got, "pts"), 1e-4)
	require.Equal(t, []float64{640, 360, 1}, []float64{got[0].Num("width"), got[0].Num("height"), got[0].Num("faces")})

	require.Contains(t, mien(t, 2, "annotate", dir, "-o", phone).stderr.String(), "is an input")
	require.Contains(t, mien(t, 1, "annotate", dir, "-o", drawn, "--video", kit.Sample(t, kit.Clip)).stderr.String(), "not the one that was analysed")
	require.NoError(t, os.Remove(phone))
	require.Contains(t, mien(t, 1, "annotate", dir, "-o", drawn).stderr.String(), "--video")
	require.Len(t, kit.Rows(t, analyse(t, drawn), "frames"), len(want), "a failure leaves the earlier file")
}

// The face slides into the frame, and only one frame of each second is analysed.
func TestBlurHidesAFaceOnEveryFrame(t *testing.T) {
	t.Parallel()
	clip := excerpt(t, "slides.mp4", "2", "-vf", "fps=12,scale=320:180,pad=1600:180:400:0,crop=400:180:'t*280':0")
	require.Greater(t, readable(t, clip), 10)
	hidden, frames := t.TempDir()+"/hidden.mp4", t.TempDir()
	mien(t, 0, "annotate", analyse(t, clip, "--fps", "1"), "--blur", "-o", hidden)
	kit.FFmpeg(t, "unused.jpg", "-i", hidden, frames+"/%d.bmp", "-frames:v", "1")
	require.FileExists(t, frames+"/12.bmp")
	require.Zero(t, readable(t, frames))
}

func TestBlurHidesTheFacesThatZonesLeftOut(t *testing.T) {
	t.Parallel()
	photo := kit.FFmpeg(t, "group.png", "-i", kit.Sample(t, kit.Group), "-vf", "scale=480:-2")
	p := newPipeline(t, "sources: [{url: %q, zones: {watch: [[[0, 0], [0.3, 0], [0.3, 1], [0, 1]]]}}]", photo)
	mien(t, 0, "run", "-f", p.file)
	require.Less(t, len(kit.Rows(t, p.out, "faces")), 3)
	hidden := t.TempDir() + "/hidden.mp4"
	mien(t, 0, "annotate", p.out, "--blur", "-o", hidden)
	require.Zero(t, readable(t, hidden))
	require.Equal(t, 5, readable(t, photo))
}

// readable counts the faces in some files that the mesh fits.
func readable(t *testing.T, path string) (count int) {
	for _, row := range faces(t, path) {
		if row["landmarks"] != nil {
			count++
		}
	}
	return count
}

func TestChangeOfSizeInMidStream(t *testing.T) {
	t.Parallel()
	joined := ""
	for _, size := range []string{"640x360", "320x180", "1280x720"} {
		joined += kit.Read(t, excerpt(t, "part.h264", "0.5", "-s", size))
	}
	dir, drawn := analyse(t, kit.Write(t, t.TempDir()+"/joined.h264", joined)), t.TempDir()+"/drawn.mp4"
	frames, rows := kit.Rows(t, dir, "frames"), kit.Rows(t, dir, "faces")
	require.Len(t, rows, 36)
	mien(t, 0, "annotate", dir, "-o", drawn)
	again := faces(t, drawn)
	require.Len(t, again, 36)
	for i, row := range rows {
		require.InDelta(t, rows[i%12].Num("x"), row.Num("x")*640/frames[i].Num("width"), 6, fmt.Sprint("frame ", i))
		require.InDelta(t, rows[i%12].Num("x"), again[i].Num("x"), 15)
	}
}
