package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

// sameFaces analyses a clean input and its variants. Each must have its faces and their expressions, in
// the same places as shares of the frame.
func sameFaces(t *testing.T, clean string, variants ...string) {
	dir := analyse(t, append([]string{"--", clean}, variants...)...)
	frames, faces := kit.By[string](kit.Rows(t, dir, "frames"), "stream"), kit.By[string](kit.Rows(t, dir, "faces"), "stream")
	centre := func(stream string, i int) []float64 {
		face, frame := faces[stream][i], frames[stream][0]
		return []float64{(face.Num("x") + face.Num("w")/2) / frame.Num("width"), (face.Num("y") + face.Num("h")/2) / frame.Num("height")}
	}
	require.NotEmpty(t, faces[clean])
	for _, name := range variants {
		if assert.Equal(t, len(faces[clean]), len(faces[name]), name) {
			for i, want := range faces[clean] {
				assert.InDeltaSlice(t, centre(clean, i), centre(name, i), 0.015, name)
				assert.InDelta(t, want.Num("roll"), faces[name][i].Num("roll"), 3, name)
				assert.Equal(t, want["emotion"], faces[name][i]["emotion"], name)
			}
		}
	}
}

func made(t *testing.T, from string, recipes map[string]string) (paths []string) {
	for _, name := range slices.Sorted(maps.Keys(recipes)) {
		paths = append(paths, kit.FFmpeg(t, name, append([]string{"-i", from}, strings.Fields(recipes[name])...)...))
	}
	return paths
}

func TestEveryKindOfVideoGivesTheSameFaces(t *testing.T) {
	t.Parallel()
	clean := kit.FFmpeg(t, "clean.mp4", "-ss", "12", "-i", kit.Sample(t, kit.Clip), "-an", "-vf", "setpts=N/25/TB", "-r", "25", "-frames:v", "6", "-crf", "10")
	const hdr = "-c:v libx265 -x265-params log-level=none -preset ultrafast -crf 14 -pix_fmt yuv420p10le -colorspace bt2020nc -color_primaries bt2020 "
	sameFaces(t, clean, made(t, clean, map[string]string{
		"interlaced.mpg": "-vf fps=50,interlace -flags ilme+ildct -c:v mpeg2video -q:v 2",
		"odd.mkv":        "-s 641x359 -pix_fmt yuv444p",
		"4-2-2.mkv":      "-pix_fmt yuv422p",
		"grey.mkv":       "-pix_fmt gray -c:v ffv1",
		"full-range.mp4": "-vf scale=out_range=pc -color_range pc",
		"601.mp4":        "-vf scale=out_color_matrix=bt601 -colorspace smpte170m",
		"709.mp4":        "-vf scale=out_color_matrix=bt709 -colorspace bt709",
		"hlg.mov":        hdr + "-color_trc arib-std-b67 -vf scale=out_color_matrix=bt2020,format=gbrp16le,lutrgb=" + eachColour("pow(val/maxval\\,0.9)*0.75*maxval"),
		"pq.mkv":         hdr + "-color_trc smpte2084 -vf scale=out_color_matrix=bt2020,format=gbrp16le,lutrgb=" + eachColour("pow(val/maxval\\,0.5)*0.58*maxval"),
		"av1.mkv":        "-c:v libaom-av1 -usage realtime -cpu-used 8 -crf 20",
		"vp9.webm":       "-deadline realtime -b:v 2M",
		"prores.mov":     "-c:v prores",
		"a.wmv":          "-c:v wmv2 -q:v 2",
		"mjpeg.avi":      "-c:v mjpeg -q:v 2",
		"raw.mjpeg":      "-q:v 2",
		"from-heic.mkv":  "-c copy -metadata major_brand=heic",
		"from-avif.mp4":  "-c copy -metadata major_brand=avif -movflags use_metadata_tags",
		"raw.h264":       "",
		"a.gif":          "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse",
		"two-tracks.mkv": "-f lavfi -i testsrc=s=160x90:d=0.2 -map 1 -map 0",
		"with-cover.mp4": "-f lavfi -i testsrc=s=1000x1000:d=0.04 -map 0 -map 1 -c:v:1 mjpeg -disposition:v:1 attached_pic",
	})...)
}

func eachColour(formula string) string { return fmt.Sprintf("r=%[1]s:g=%[1]s:b=%[1]s", formula) }

func TestEveryKindOfPhotoGivesTheSameFaces(t *testing.T) {
	t.Parallel()
	clean, dir := kit.FFmpeg(t, "clean.png", "-i", kit.Sample(t, kit.Portrait), "-vf", "pad=iw*1.3:ih*1.1"), t.TempDir()
	spawn(t, exec.Command("python", "testdata/photos.py", clean, dir)).wait(0)
	for _, name := range []string{"wrong.mp4", "UPPER.PNG", "none"} {
		kit.Write(t, dir+"/"+name, kit.Read(t, clean))
	}
	saved, err := filepath.Glob(dir + "/*")
	require.NoError(t, err)
	sameFaces(t, clean, slices.Concat(saved, made(t, clean, map[string]string{
		"palette.png":       "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse",
		"16-bit.png":        "-pix_fmt rgb48be",
		"grey-alpha.png":    "-pix_fmt ya8",
		"a.tiff":            "-pix_fmt rgb24",
		"a.bmp":             "",
		"50-megapixels.jpg": "-s 8660x5774 -aspect " + aspectOf(t, clean),
	}))...)
}

func aspectOf(t *testing.T, path string) string {
	size := spawn(t, exec.Command("ffprobe", "-v", "error", "-show_entries", "stream=width,height", "-of", "csv=p=0:s=/", path)).wait(0)
	return strings.TrimSpace(size.stdout.String())
}

func TestAnyNameIsJustAName(t *testing.T) {
	photo := kit.Read(t, kit.Sample(t, kit.Portrait))
	t.Chdir(t.TempDir())
	names := []string{"my photo.jpg", "img%d.jpg", "img%03d.jpg", "10:30.jpg", "concat:a.jpg", "-dash.jpg", "얼굴 ü.jpg", "a/same.jpg", "b/same.jpg", "*.jpg"}
	for _, name := range append(names, "clean.jpg") {
		kit.Write(t, name, photo)
	}
	sameFaces(t, "clean.jpg", names...)
}

func TestSecondOfBlackAndAFaceHalfOut(t *testing.T) {
	t.Parallel()
	dir := analyse(t, excerpt(t, "black.mp4", "3", "-vf", "drawbox=color=black:t=fill:enable='between(n,24,47)'"))
	require.Len(t, kit.Rows(t, dir, "frames"), 72)
	for i, frame := range kit.Rows(t, dir, "frames") {
		require.Equal(t, i < 24 || i > 47, frame.Num("faces") == 1, i)
	}

	portrait := kit.Sample(t, kit.Portrait)
	whole := faces(t, portrait)[0]
	middle := int(whole.Num("x")+whole.Num("w")/2) &^ 1
	slide := fmt.Sprintf("crop=%d:trunc(ih/2)*2:'max(%.0f-6*n,0)':0", middle, whole.Num("w")/2)
	rows := faces(t, kit.FFmpeg(t, "leaves.mp4", "-loop", "1", "-i", portrait, "-frames:v", "48", "-vf", slide, "-preset", "ultrafast"))
	require.Equal(t, 48, len(rows))
	require.Len(t, kit.By[float64](rows, "track"), 1)
	require.InDelta(t, middle, rows[47].Num("x")+rows[47].Num("w"), 0.01, "the box is clamped")
}

func TestInputWithNoPictureOrTooLargeAOneIsRefused(t *testing.T) {
	t.Parallel()
	const huge = "color=s=12000x12000:d=0.04"
	for path, cause := range map[string]string{
		kit.FFmpeg(t, "song.mp3", "-f", "lavfi", "-i", "sine=d=1", "-i", kit.Sample(t, kit.Portrait), "-map", "0", "-map", "1", "-c:v", "copy"): "no video track",
		kit.FFmpeg(t, "huge.png", "-f", "lavfi", "-i", huge+",format=gray"):                                                                     "128 million pixels",
		kit.FFmpeg(t, "huge.mkv", "-f", "lavfi", "-i", huge, "-c:v", "mjpeg"):                                                                   "128 million pixels",
	} {
		run := mien(t, 1, "run", path, "-o", t.TempDir())
		require.Contains(t, run.stderr.String(), cause)
	}
	require.Less(t, peakMemory(t, 1, "run", kit.FFmpeg(t, "huge.png", "-f", "lavfi", "-i", huge+",format=rgb24"), "-o", t.TempDir()), 400.0, "its pixels take 432 MB")
}

// gallery films a call of 25 people. Each second, the tiles stand in the next of these orders.
func gallery(t *testing.T, people []string, orders ...[]int) string {
	dir := t.TempDir()
	for second, order := range orders {
		for place, person := range order {
			require.NoError(t, os.Symlink(people[person], fmt.Sprintf("%s/%d.jpg", dir, 25*second+place)))
		}
	}
	return kit.FFmpeg(t, "call.mp4", "-framerate", "25", "-reinit_filter", "0", "-i", dir+"/%d.jpg", "-preset", "ultrafast", "-crf", "20",
		"-vf", "scale=256:256,crop=256:144:0:56,tile=5x5,fps=12,noise=alls=4:allf=t,format=yuv420p")
}

func TestNoTrackSpansTwoPeopleInAGallery(t *testing.T) {
	t.Parallel()
	people, err := filepath.Glob(kit.Data(t, "london/neutral") + "/*.jpg")
	require.NoError(t, err)
	first := make([]int, 25)
	for i := range first {
		first[i] = i
	}
	swapped := slices.Clone(first)
	swapped[3], swapped[17] = 17, 3
	joined := slices.Concat(swapped[:19], []int{25}, swapped[19:24]) // Someone joins, and the last tiles move on.
	reversed := slices.Clone(joined)
	slices.Reverse(reversed)
	orders := [][]int{first, swapped, joined, reversed}

	rows := faces(t, gallery(t, people, orders...))
	require.Equal(t, 25*12*len(orders), len(rows))
	tracks := kit.By[float64](rows, "track")
	for id, track := range tracks {
		seen := map[int]bool{}
		for _, row := range track {
			place := int(row.Num("x")+row.Num("w")/2)/256 + 5*(int(row.Num("y")+row.Num("h")/2)/144)
			seen[orders[int(row.Num("frame"))/12][place]] = true
		}
		assert.Len(t, seen, 1, "track %v", id)
	}
	require.LessOrEqual(t, len(tracks), 25+2+6+25, "someone who stays in place keeps a track")
}
