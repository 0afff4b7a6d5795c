package main

import (
	"encoding/csv"
	"fmt"
	"image"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gocv.io/x/gocv"
	"gonum.org/v1/gonum/stat"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/imaging"
	"mien/models/inference"
)

// These tests hold the whole pipeline to public data. With -v they print the figures of docs/models.md.

func TestAccuracyOnFERPlus(t *testing.T) {
	kit.NeedLong(t)
	set, err := dataset.FERPlus(kit.Data(t, "fer2013"))
	require.NoError(t, err)
	require.Equal(t, []int{25060, 3199, 3153}, []int{len(set.Train), len(set.Validation), len(set.Test)})
	model, err := expression.Load(expression.Default, inference.CPU)
	require.NoError(t, err)
	defer model.Close()

	pictures := t.TempDir()
	path := func(i int) string { return fmt.Sprintf("%s/%d.bmp", pictures, i) }
	for i, sample := range set.Test {
		paste(t, sample.Face, path(i))
	}
	found := kit.By[string](faces(t, pictures), "stream")

	var right, read, rightAlone, rightThrough float64
	for i, sample := range set.Test {
		answer, err := model.Read(sample.Face)
		require.NoError(t, err)
		alone := count(answer.Top() == sample.Label())
		right += alone
		rows := found[path(i)]
		if at := slices.IndexFunc(rows, func(r kit.Row) bool { return r["emotion"] != nil }); at >= 0 {
			read, rightAlone, rightThrough = read+1, rightAlone+alone, rightThrough+count(rows[at].Text("emotion") == set.Labels[sample.Label()])
		}
	}
	n := float64(len(set.Test))
	t.Logf("model alone %.2f%% of %.0f; through mien run %.1f%% get an expression, and on those %.2f%% against %.2f%% alone",
		100*right/n, n, 100*read/n, 100*rightThrough/read, 100*rightAlone/read)
	require.GreaterOrEqual(t, right/n, 0.86)
	require.GreaterOrEqual(t, read/n, 0.96)
	require.InDelta(t, rightAlone/read, rightThrough/read, 0.015)
}

func count(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

// paste writes a grey picture of 448×336 pixels with the face in it, three times enlarged.
func paste(t *testing.T, face codecs.Plane, path string) {
	small, err := imaging.View(face)
	require.NoError(t, err)
	defer small.Close()
	picture := gocv.NewMatWithSizeFromScalar(gocv.NewScalar(128, 0, 0, 0), 336, 448, gocv.MatTypeCV8U)
	defer picture.Close()
	place := picture.Region(image.Rect(120, 90, 120+144, 90+144))
	defer place.Close()
	require.NoError(t, gocv.Resize(small.Mat, &place, image.Pt(144, 144), 0, 0, gocv.InterpolationCubic))
	require.True(t, gocv.IMWrite(path, picture))
}

func TestAccuracyOnLondon(t *testing.T) {
	t.Parallel()
	london := kit.Data(t, "london")
	photos := kit.By[string](faces(t, london), "stream")
	require.Len(t, photos, 204)
	var neutral, happier float64
	for path, rows := range photos {
		require.Len(t, rows, 1, path)
		if strings.Contains(path, "/neutral/") {
			smiling := photos[filepath.Join(london, "smiling", filepath.Base(path))][0]
			neutral += count(rows[0].Text("emotion") == "neutral")
			happier += count(smiling.Num("p_happiness") > rows[0].Num("p_happiness"))
		}
	}
	t.Logf("of 102 people, %.0f read as neutral, and happiness rises with the smile for %.0f", neutral, happier)
	subjects, err := csv.NewReader(strings.NewReader(kit.Read(t, london+"/subjects.csv"))).ReadAll()
	require.NoError(t, err)
	groups := map[string][3]float64{}
	for _, subject := range subjects[1:] {
		reads := func(folder, label string) float64 {
			paths, _ := filepath.Glob(filepath.Join(london, folder, subject[0]+"*"))
			return count(photos[paths[0]][0].Text("emotion") == label)
		}
		for _, group := range subject[2:4] {
			n := groups[group]
			groups[group] = [3]float64{n[0] + 1, n[1] + reads("neutral", "neutral"), n[2] + reads("smiling", "happiness")}
		}
	}
	t.Logf("by group, the people, those read as neutral, and those whose smile is read as happiness: %v", groups)
	require.GreaterOrEqual(t, neutral/102, 0.95)
	require.GreaterOrEqual(t, happier/102, 0.95)
}

func TestAccuracyOfLandmarks(t *testing.T) {
	t.Parallel()
	dir := kit.Data(t, "dlib-faces")
	photos := kit.By[string](faces(t, dir), "stream")
	var errors []float64
	labelled := 0
	for _, photo := range kit.DlibPhotos(t) {
		for _, face := range photo.Faces {
			labelled++
			truth := func(i int) codecs.Point { return codecs.Point{X: face.Points[i].X + 0.5, Y: face.Points[i].Y + 0.5} }
			rows, nose := photos[filepath.Join(dir, photo.File)], truth(30)
			at := slices.IndexFunc(rows, func(r kit.Row) bool {
				return r["landmarks"] != nil && nose.X > r.Num("x") && nose.X < r.Num("x")+r.Num("w") && nose.Y > r.Num("y") && nose.Y < r.Num("y")+r.Num("h")
			})
			if at < 0 {
				continue
			}
			points, sum := rows[at]["landmarks"].([]float32), 0.0
			for i := 17; i < 68; i++ {
				sum += truth(i).Distance(codecs.Point{X: float64(points[2*i]), Y: float64(points[2*i+1])})
			}
			errors = append(errors, sum/51/truth(36).Distance(truth(45)))
		}
	}
	t.Logf("%d of %d faces; landmark error %.2f%% of the outer eye distance", len(errors), labelled, 100*stat.Mean(errors, nil))
	require.GreaterOrEqual(t, len(errors), 42)
	require.LessOrEqual(t, stat.Mean(errors, nil), 0.055)
}

func TestAccuracyOfHeadPose(t *testing.T) {
	t.Parallel()
	// The follower was trained on the first four people. On the others, Google's mesh is off by 6.65° and 10.24°.
	all, err := filepath.Glob(kit.Data(t, "pointing04") + "/person0[5-8]*.jpg")
	require.NoError(t, err)
	angles := func(path string) (tilt, pan float64) {
		match := regexp.MustCompile(`([+-]\d+)([+-]\d+)\.jpg$`).FindStringSubmatch(path)
		tilt, _ = strconv.ParseFloat(match[1], 64)
		pan, _ = strconv.ParseFloat(match[2], 64)
		return tilt, pan
	}
	paths := slices.DeleteFunc(all, func(path string) bool {
		tilt, pan := angles(path)
		return math.Abs(tilt) > 30 || math.Abs(pan) > 45
	})
	photos := kit.By[string](faces(t, paths...), "stream")
	var yaw, pitch []float64
	for _, path := range paths {
		require.NotEmpty(t, photos[path], path)
		row := photos[path][0]
		require.NotNil(t, row["yaw"], path)
		tilt, pan := angles(path)
		yaw, pitch = append(yaw, math.Abs(row.Num("yaw")-pan)), append(pitch, math.Abs(row.Num("pitch")-tilt))
	}
	t.Logf("all %d found; mean error %.2f° in yaw and %.2f° in pitch", len(paths), stat.Mean(yaw, nil), stat.Mean(pitch, nil))
	require.LessOrEqual(t, stat.Mean(yaw, nil), 6.75)
	require.LessOrEqual(t, stat.Mean(pitch, nil), 10.35)
}

func TestAccuracyOfTracks(t *testing.T) {
	t.Parallel()
	for _, clip := range []struct {
		name string
		// yunet is the number of faces that YuNet finds at 640 pixels; people stay in view throughout.
		yunet, people int
		// facing counts those whose eyes and mouth can always be seen. The others turn to profile.
		facing int
	}{{"three-faces-720p.mp4", 840, 2, 2}, {"five-faces-720p.mp4", 1424, 5, 3}} {
		dir := analyse(t, kit.Data(t, "videos/"+clip.name))
		rows, frames := kit.Rows(t, dir, "faces"), len(kit.Rows(t, dir, "frames"))
		steady, alwaysRead := 0, 0
		for _, track := range kit.By[float64](rows, "track") {
			steady += int(count(len(track) >= frames*98/100))
			unread := slices.ContainsFunc(track, func(row kit.Row) bool { return row["emotion"] == nil })
			alwaysRead += int(count(len(track) == frames && !unread))
			for i, row := range track[1:] {
				require.InDelta(t, track[i].Num("x"), row.Num("x"), row.Num("h")/2, "a track must not jump to another person")
			}
		}
		t.Logf("%s: %d faces against YuNet's %d; %d tracks span the clip", clip.name, len(rows), clip.yunet, steady)
		require.GreaterOrEqual(t, len(rows), clip.yunet*9/10)
		require.Equal(t, clip.people, steady)
		require.Equal(t, clip.facing, alwaysRead)
	}
}

// Four shrunken clips in a 1080p frame stand in for a street: most of their faces are below the default size.
func TestAccuracyOfACrowd(t *testing.T) {
	t.Parallel()
	const yunet = 1037 // the faces that bench/peers/peer.py finds with YuNet at 640 pixels
	video := func(name string) string { return kit.Data(t, "videos/"+name) }
	const layout = "[0]fps=25,hflip,scale=800:450,setsar=1,pad=960:540[a];" +
		"[1]fps=25,hflip,scale=384:216,setsar=1,pad=960:540:200:100[b];" +
		"[2]fps=25,hflip,scale=960:540,setsar=1[c];" +
		"[3]fps=25,hflip,scale=480:270,setsar=1,pad=960:540:90:90[d];" +
		"[a][b][c][d]xstack=grid=2x2,format=yuv420p"
	crowd := kit.FFmpeg(t, "crowd.mp4",
		"-ss", "5", "-i", video("five-faces-720p.mp4"),
		"-ss", "4", "-i", video("three-faces-720p.mp4"),
		"-stream_loop", "-1", "-ss", "2", "-i", video("two-walking.gif"),
		"-ss", "5", "-i", video("one-face-720p.mp4"),
		"-filter_complex", layout, "-t", "5", "-an", "-preset", "veryfast")
	faces := len(kit.Rows(t, analyse(t, crowd), "faces"))
	t.Logf("%d faces against YuNet's %d", faces, yunet)
	require.GreaterOrEqual(t, faces, yunet*9/10)
}
