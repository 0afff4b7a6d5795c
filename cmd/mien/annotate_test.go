package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

func TestAnnotatedVideoKeepsTheSourcesTiming(t *testing.T) {
	uneven := excerpt(t, "uneven.mkv", "3", "-vf", "select='lt(n,10)+not(mod(n,7))',transpose=clock", "-fps_mode", "vfr")
	phone := kit.FFmpeg(t, "phone.mp4", "-display_rotation", "90", "-i", uneven, "-c", "copy")
	dir, drawn := analyse(t, phone, "--gaze"), t.TempDir()+"/-%d: a.mp4"
	mien(t, 0, "annotate", dir, "-o", drawn)
	want, got := kit.Rows(t, dir, "frames"), kit.Rows(t, analyse(t, drawn), "frames")
	require.InDeltaSlice(t, kit.Column(want, "pts"), kit.Column(got, "pts"), 1e-4)
	require.Equal(t, []float64{640, 360, 1}, []float64{got[0].Num("width"), got[0].Num("height"), got[0].Num("faces")})

	require.Contains(t, mien(t, 2, "annotate", dir, "-o", phone).stderr.String(), "is the video itself")
	require.Contains(t, mien(t, 1, "annotate", dir, "-o", drawn, "--video", kit.Sample(t, kit.Clip)).stderr.String(), "not the one that was analysed")
	require.NoError(t, os.Remove(phone))
	require.Contains(t, mien(t, 1, "annotate", dir, "-o", drawn).stderr.String(), "--video")
	require.Len(t, kit.Rows(t, analyse(t, drawn), "frames"), len(want), "a failure leaves the earlier file")
}

// The face slides into the frame, and only a few frames of each second are analysed.
func TestBlurHidesAFaceOnEveryFrame(t *testing.T) {
	clip := excerpt(t, "slides.mp4", "4", "-vf", "scale=320:180,pad=1600:360:640:90,crop=640:360:'t*150':0")
	require.Greater(t, len(faces(t, clip)), 40)
	for _, fps := range []string{"0", "3"} {
		hidden := t.TempDir() + "/hidden.mp4"
		mien(t, 0, "annotate", analyse(t, clip, "--fps", fps), "--blur", "-o", hidden)
		frames := t.TempDir()
		kit.FFmpeg(t, "unused.jpg", "-i", hidden, frames+"/%d.bmp", "-frames:v", "1")
		for _, row := range faces(t, frames) {
			require.Nil(t, row["landmarks"], row["stream"])
		}
	}
	p := newPipeline(t, "sources: [{url: %q, zones: {ignore: [[[0, 0], [1, 0], [1, 1]]]}}]", kit.Sample(t, kit.Portrait))
	mien(t, 0, "run", "-f", p.file)
	require.Contains(t, mien(t, 2, "annotate", p.out, "--blur", "-o", t.TempDir()+"/a.mp4").stderr.String(), "zones")
}

func TestChangeOfSizeInMidStream(t *testing.T) {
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
