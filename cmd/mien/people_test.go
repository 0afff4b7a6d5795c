package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/models/inference"
)

func talker(t *testing.T, number int) string {
	return kit.Data(t, fmt.Sprintf("videos/talker-%d.mpg", number))
}

// composite encodes a clip through FFmpeg's options.
func composite(t *testing.T, name string, options ...string) string {
	return kit.FFmpeg(t, name, append(options, "-an", "-preset", "ultrafast", "-crf", "16")...)
}

func TestSpeakerViewIsTwoPeople(t *testing.T) {
	t.Parallel()
	clip := composite(t, "call.mp4", "-i", talker(t, 1), "-i", talker(t, 2), "-i", talker(t, 1), "-filter_complex",
		"[0]trim=end=1.4[a];[2]trim=start=1.4,setpts=PTS-STARTPTS[c];[a][1][c]concat=n=3")
	dir := t.TempDir()
	require.Regexp(t, `people +2\ntracks +3\n`, mien(t, 0, "run", clip, "-o", dir).stdout.String())
	tracks, byTrack := kit.Rows(t, dir, "tracks"), kit.By[float64](kit.Rows(t, dir, "faces"), "track")
	require.Equal(t, []float64{1, 2, 3}, kit.Column(tracks, "track"))
	require.Equal(t, []float64{1, 2, 1}, kit.Column(tracks, "person"))
	for _, track := range tracks {
		rows := byTrack[track.Num("track")]
		require.Equal(t,
			[]any{rows[0]["pts"], rows[len(rows)-1]["pts"], float64(len(rows))},
			[]any{track["start"], track["end"], track["frames"]})
		require.InDelta(t, track.Num("end")-track.Num("start"), track.Num("usable"), 0.2)
	}

	summary := mien(t, 0, "summarize", dir)
	require.Regexp(t, `^[^\n]*\n.*call.mp4 #1,.*\n.*call.mp4 #2,.*\n$`, summary.stdout.String())
	require.Contains(t, summary.stderr.String(), "#1 is tracks 1, 3; #2 is track 2; 0 of 3 tracks left out")
	sheet := kit.Write(t, t.TempDir()+"/people.csv", "participant,person\nHost,1")
	require.Contains(t, mien(t, 0, "summarize", dir, "--participants", sheet).stderr.String(), "Host is tracks 1, 3; 1 of 3")

	forgetful := kit.Rows(t, analyse(t, clip, "--remember", "0", "--fps", "5"), "tracks")
	require.Equal(t, []float64{1, 2, 3}, kit.Column(forgetful, "person"))

	mien(t, 0, "report", dir)
	page := browse(t, "file://"+dir+"/report.html")
	page.shows("Person 2")
	require.NotContains(t, page.text("document.body.innerText"), "Person 3")
}

func TestSwayingFaceIsOneTrack(t *testing.T) {
	t.Parallel()
	clip := composite(t, "sway.mp4", "-ss", "5", "-t", "3", "-i", kit.Data(t, "videos/one-face-720p.mp4"),
		"-vf", "crop=1000:700:'140+60*sin(2*PI*t)':0")
	for _, fps := range []string{"0", "10", "5"} {
		tracks := kit.Rows(t, analyse(t, clip, "--fps", fps), "tracks")
		require.Greater(t, tracks[0].Num("usable"), 2.7, fps)
		for _, other := range tracks[1:] { // The picture's edge cuts a man's profile.
			require.Zero(t, other.Num("usable"), fps)
		}
	}
}

func TestCrossingFacesKeepTheirTracks(t *testing.T) {
	t.Parallel()
	clip := composite(t, "crossing.mp4", "-i", talker(t, 1), "-i", talker(t, 2), "-i", kit.Sample(t, kit.NoFace),
		"-filter_complex", "[0]crop=140:200:95:70[a];[1]crop=140:200:105:60[b];"+
			"[2]trim=end_frame=1,scale=640:360,loop=74:1,setpts=N/25/TB,fps=25[g];"+
			"[g][a]overlay=20+6*n:40[c];[c][b]overlay=480-6*n:44", "-frames:v", "75")
	for _, fps := range []string{"0", "10", "5"} {
		tracks := kit.By[float64](faces(t, clip, "--fps", fps), "track")
		require.Len(t, tracks, 2, fps)
		for _, rows := range tracks {
			across := rows[len(rows)-1].Num("x") - rows[0].Num("x")
			require.Greater(t, across*across, 380.0*380, fps)
		}
	}
}

func TestChildrenKeepTheirTracks(t *testing.T) {
	t.Parallel()
	require.Len(t, kit.Rows(t, analyse(t, kit.Data(t, "videos/two-children-720p.mp4")), "tracks"), 2)
}

func TestSignatureTrainsFromPortraits(t *testing.T) {
	t.Parallel()
	dir, sheet := t.TempDir(), "path,subject\n"
	for i, row := range faces(t, kit.Sample(t, kit.Group)) {
		for _, flip := range []string{"null", "hflip"} {
			side := 1.2 * row.Num("h")
			crop := fmt.Sprintf("crop=%.0[1]f:%.0[1]f:%.0f:%.0f,scale=128:128,%s",
				side, row.Num("x")+row.Num("w")/2-side/2, row.Num("y")-side/7, flip)
			sheet += fmt.Sprintf("%s,%d\n", kit.FFmpeg(t, "face.png", "-i", kit.Sample(t, kit.Group), "-vf", crop), i)
		}
	}
	train := func(status int, name, sheet string) *child {
		path := kit.Write(t, filepath.Join(dir, "sheet.csv"), sheet)
		return mien(t, status, "train", "signature", path, "-o", dir+name, "--epochs", "60", "--batch", "16", "--threads", "1")
	}
	said := train(0, "/first.onnx", sheet).stdout.String()
	require.Contains(t, said, "of 10 photos, of 5 subjects")
	require.Regexp(t, `(?s)epoch 1/60: loss [4-9]\..*epoch 60/60: loss [0-2]\.`, said)
	served, err := face.NewSigner([]byte(kit.Read(t, dir+"/first.onnx")), inference.CPU)
	require.NoError(t, err)
	served.Close()

	require.Contains(t, train(2, "/first.onnx", sheet).stderr.String(), "exists")
	for message, bad := range map[string]string{
		"needs photos of two subjects": strings.Join(strings.Split(sheet, "\n")[:3], "\n"),
		"sheet.csv:2: a.png has no":    "path,subject\na.png,",
		"absent.png":                   "path,subject\nabsent.png,1",
	} {
		require.Contains(t, train(1, "/second.onnx", bad).stderr.String(), message)
	}
}
