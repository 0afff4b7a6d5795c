package main

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

func faces(t *testing.T, args ...string) []kit.Row { return kit.Rows(t, analyse(t, args...), "faces") }

func TestTrackOutlastsOcclusion(t *testing.T) {
	t.Parallel()
	rows := faces(t, excerpt(t, "hidden.mp4", "6", "-vf", "drawbox=280:20:330:340:black:fill:enable='gt(mod(t,2),1.5)'"))
	require.InDelta(t, 108, len(rows), 2, "a row whenever the face is in view, and none when it is not")
	require.Len(t, kit.By[float64](rows, "track"), 1)
}

func TestCutStartsANewTrack(t *testing.T) {
	t.Parallel()
	clip := kit.FFmpeg(t, "cut.mp4", "-t", "1", "-i", kit.Sample(t, kit.Clip), "-t", "1", "-i", kit.Sample(t, kit.FaceLeaves),
		"-filter_complex", "[0]setsar=1[a];[1]fps=24,crop=800:450:0:50,scale=640:360,setsar=1[b];[a][b]concat", "-r", "24", "-preset", "ultrafast")
	tracks := kit.By[float64](faces(t, clip), "track")
	require.Len(t, tracks, 2)
	require.Len(t, tracks[1], 24)
	require.Equal(t, 24.0, tracks[2][0].Num("frame"))
}

func TestFaceThatEntersIsFoundWithinHalfASecond(t *testing.T) {
	t.Parallel()
	rows := faces(t, excerpt(t, "enters.mp4", "3", "-vf", "scale=160:90,pad=640:360,fade=in:st=1:d=0.3"))
	require.Less(t, rows[0].Num("pts"), 1.8)
	require.Len(t, kit.By[float64](rows, "track"), 1)
}

func TestNearAndFarFaces(t *testing.T) {
	t.Parallel()
	portrait := kit.Sample(t, kit.Portrait)
	box := faces(t, portrait)[0]
	tight := fmt.Sprintf("crop=%.0f:%.0f:%.0f:%.0f", box.Num("w"), box.Num("h"), box.Num("x"), box.Num("y"))
	far := func(side float64) string {
		return kit.FFmpeg(t, "far.png", "-i", portrait, "-vf", fmt.Sprintf("scale=iw*%f:-1,pad=1920:1080:700:300:gray", side/box.Num("h")))
	}
	for _, args := range [][]string{{kit.FFmpeg(t, "tight.png", "-i", portrait, "-vf", tight)}, {far(85)}, {far(30), "--min-face", "24"}} {
		require.Len(t, faces(t, args...), 1, args)
	}
	require.Empty(t, faces(t, far(85), "--min-face", "120"))
}

func TestPoseSigns(t *testing.T) {
	t.Parallel()
	portrait := kit.Sample(t, kit.Portrait)
	clockwise := faces(t, kit.FFmpeg(t, "turned.png", "-i", portrait, "-vf", "rotate=20*PI/180"))
	require.InDelta(t, faces(t, portrait)[0].Num("roll")+20, clockwise[0].Num("roll"), 2)

	// The clip and its mirror image have heads that are turned each way.
	turned := map[bool]int{}
	for _, row := range faces(t, kit.Sample(t, kit.Clip), excerpt(t, "mirror.mp4", "20", "-vf", "hflip"), "--fps", "2") {
		if math.Abs(row.Num("yaw")) > 5 {
			points := row["landmarks"].([]float32)
			noseLeft := points[2*30] < (points[2*2]+points[2*14])/2
			require.Equal(t, noseLeft, row.Num("yaw") > 0)
			turned[noseLeft]++
		}
	}
	require.Len(t, turned, 2)
}

func TestVideoIsTurnedUpright(t *testing.T) {
	t.Parallel()
	plain := excerpt(t, "plain.mp4", "0.1")
	want := faces(t, plain)[0]
	for filter, option := range map[string][]string{
		"transpose=clock":          {"-display_rotation", "90"},
		"transpose=cclock":         {"-display_rotation", "-90"},
		"hflip,vflip":              {"-display_rotation", "180"},
		"hflip":                    {"-display_hflip"},
		"scale=480:360,setsar=4/3": nil, // keeps the shape through non-square pixels
	} {
		stored := kit.FFmpeg(t, "stored.mp4", "-i", plain, "-vf", filter, "-crf", "10")
		got := faces(t, kit.FFmpeg(t, "phone.mp4", slices.Concat(option, []string{"-i", stored, "-c", "copy"})...))[0]
		require.InDeltaSlice(t, want["landmarks"], got["landmarks"], 4, filter)
	}
}

func TestZonesChooseFaces(t *testing.T) {
	t.Parallel()
	group, dir := kit.Sample(t, kit.Group), t.TempDir()
	file := kit.Write(t, filepath.Join(dir, "zones.yaml"), fmt.Sprintf(`
x-left: &left [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]
sources:
  - {name: all, url: %[1]q}
  - {name: left, url: %[1]q, zones: {watch: [*left]}}
  - {name: right, url: %[1]q, zones: {ignore: [*left]}}
sinks: [{dir: out}]`, group))
	mien(t, 0, "run", "-f", file)
	streams, middle := kit.By[string](kit.Rows(t, dir+"/out", "faces"), "stream"), kit.Rows(t, dir+"/out", "frames")[0].Num("width")/2
	require.Len(t, slices.Concat(streams["left"], streams["right"]), len(streams["all"]))
	for name, left := range map[string]bool{"left": true, "right": false} {
		require.NotEmpty(t, streams[name])
		for _, row := range streams[name] {
			require.Equal(t, left, row.Num("x")+row.Num("w")/2 < middle)
		}
	}
}
