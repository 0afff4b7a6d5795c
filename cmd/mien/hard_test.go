package main

import (
	"encoding/csv"
	"fmt"
	"image"
	"image/color"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gocv.io/x/gocv"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/dataset"
)

// These tests give Mien footage that is hard to read. A face that it calls usable must be read rightly.
// With -v they print the figures of docs/faces.md.

func usable(row kit.Row) bool { return row.Num("quality") >= codecs.GoodQuality }

// smiling makes a clip of three seconds in which the demo clip's woman smiles throughout.
func smiling(t *testing.T, filter string) string {
	return kit.FFmpeg(t, "smile.mp4", "-ss", "10", "-t", "3", "-i", kit.Sample(t, kit.Clip), "-an", "-vf", filter, "-preset", "veryfast", "-crf", "16")
}

func TestTurnedFaceIsReadRightly(t *testing.T) {
	t.Parallel()
	upright := mean(faces(t, smiling(t, "null")), "roll")
	for filter, turn := range map[string]float64{"hflip,vflip": 180, "transpose=clock": 90, "transpose=cclock": -90} {
		dir := analyse(t, smiling(t, filter))
		rows := kit.Rows(t, dir, "faces")
		require.GreaterOrEqual(t, len(rows), 60, filter)
		for _, row := range rows {
			require.True(t, usable(row), filter)
			require.Equal(t, "happiness", row["emotion"], filter)
			require.InDelta(t, 0, math.Remainder(row.Num("roll")-upright-turn, 360), 12, filter)
		}
		require.Len(t, kit.By[string](kit.Rows(t, dir, "episodes"), "emotion"), 1, filter)
	}
}

func TestUpsideDownFaceDoesNotPassForACoveredOne(t *testing.T) {
	t.Parallel()
	talker := kit.Data(t, "videos/talker-2.mpg")
	rows := faces(t, kit.FFmpeg(t, "over.mp4", "-t", "0.5", "-i", talker, "-an", "-vf", "hflip,vflip", "-preset", "ultrafast", "-crf", "14"))
	require.GreaterOrEqual(t, len(rows), 12)
	for _, row := range rows {
		require.True(t, usable(row))
		require.InDelta(t, 180, math.Abs(row.Num("roll")), 12)
	}
}

func TestCutOffFaceIsNotUsableOrIsRight(t *testing.T) {
	t.Parallel()
	for _, filter := range []string{"crop=640:230:0:0", "crop=190:150:350:80,scale=760:600"} {
		dir := analyse(t, smiling(t, filter))
		wrong := slices.DeleteFunc(kit.Rows(t, dir, "faces"), func(r kit.Row) bool { return !usable(r) || r["emotion"] == "happiness" })
		require.LessOrEqual(t, len(wrong), 2, filter)
		for _, episode := range kit.Rows(t, dir, "episodes") {
			require.Equal(t, "happiness", episode["emotion"], filter)
		}
	}
}

// TestTrialUsableFacesOfChangedClipsAreRight holds each frame of a changed clip to the same frame of the
// clip itself, wherever the clip's own reading is confident.
func TestTrialUsableFacesOfChangedClipsAreRight(t *testing.T) {
	kit.NeedLong(t)
	clips := []string{"talker-3.mpg", "face-then-none-hevc.mov", "talker-1.mpg", "talker-2.mpg", "small-face-signing.mkv"}
	var frames, right, wrong float64
	for _, name := range clips {
		clip := kit.Data(t, "videos/"+name)
		truth := faces(t, clip, "--duration", "2.3s")
		x, y, w, h := mean(truth, "x"), mean(truth, "y"), mean(truth, "w"), mean(truth, "h")
		for change, filter := range map[string]string{
			"upside down": "hflip,vflip",
			"sideways":    "transpose=clock",
			"no mouth":    fmt.Sprintf("crop=iw:%.0f:0:0", y+0.62*h),
			"no eyes":     fmt.Sprintf("crop=iw:ih-%.0[1]f:0:%.0[1]f", y+0.45*h),
			"half a face": fmt.Sprintf("crop=%.0f:ih:0:0", x+0.5*w),
			"too close":   fmt.Sprintf("crop=%.0f:%.0f:%.0f:%.0f,scale=760:600", 0.8*w, 0.55*h, x+0.1*w, y+0.1*h),
			"dim":         "lutrgb=r=val/4:g=val/4:b=val/4,format=yuv420p",
		} {
			changed := kit.FFmpeg(t, "changed.mp4", "-t", "2.3", "-i", clip, "-an", "-fps_mode", "passthrough",
				"-vf", filter+",crop=trunc(iw/2)*2:trunc(ih/2)*2", "-preset", "ultrafast", "-crf", "14")
			got := kit.By[float64](faces(t, changed), "frame")
			var here [3]float64
			for _, want := range truth {
				if usable(want) && want.Num("confidence") >= 0.7 {
					here[0]++
					rows := got[want.Num("frame")]
					here[1] += count(slices.ContainsFunc(rows, func(r kit.Row) bool { return usable(r) && r["emotion"] == want["emotion"] }))
					here[2] += count(slices.ContainsFunc(rows, func(r kit.Row) bool { return usable(r) && r["emotion"] != want["emotion"] }))
				}
			}
			t.Logf("%s, %s: of %.0f frames, %.0f are usable and right, and %.0f usable and wrong", name, change, here[0], here[1], here[2])
			frames += here[0]
			right += here[1]
			wrong += here[2]
		}
	}
	t.Logf("of %.0f frames, %.1f%% are usable and right, and %.1f%% usable and wrong", frames, 100*right/frames, 100*wrong/frames)
	require.Greater(t, right/frames, 0.2)
	require.LessOrEqual(t, wrong/frames, 0.03)
}

func TestSunglassesAreOccludedAndGiveNoGaze(t *testing.T) {
	t.Parallel()
	glasses := "drawbox=250:295:78:56:black:fill,drawbox=348:295:78:56:black:fill"
	row := faces(t, kit.FFmpeg(t, "glasses.png", "-i", kit.Data(t, "london/smiling/099.jpg"), "-vf", glasses), "--gaze")[0]
	require.Equal(t, true, row["occluded"])
	require.Nil(t, row["gaze_yaw"])
}

func TestTrialQualityIsFairInDimLight(t *testing.T) {
	kit.NeedLong(t)
	london := kit.Data(t, "london")
	subjects, err := csv.NewReader(strings.NewReader(kit.Read(t, london+"/subjects.csv"))).ReadAll()
	require.NoError(t, err)
	clean := kit.By[string](faces(t, london+"/smiling"), "stream")
	for _, light := range []float32{1.0 / 4, 1.0 / 2, 1.0 / 8, 1.0 / 16} {
		dir := t.TempDir()
		for path := range clean {
			picture := gocv.IMRead(path, gocv.IMReadColor)
			picture.MultiplyFloat(light)
			require.True(t, gocv.IMWrite(filepath.Join(dir, filepath.Base(path)+".bmp"), picture))
			picture.Close()
		}
		dim := kit.By[string](faces(t, dir), "stream")
		people, usables := map[string]float64{}, map[string]float64{}
		var wrong float64
		for _, subject := range subjects[1:] {
			group := subject[3]
			people[group]++
			if rows := dim[filepath.Join(dir, subject[0]+".jpg.bmp")]; len(rows) > 0 && usable(rows[0]) {
				usables[group]++
				wrong += count(rows[0]["emotion"] != clean[london+"/smiling/"+subject[0]+".jpg"][0]["emotion"])
			}
		}
		var shares []float64
		for _, group := range slices.Sorted(maps.Keys(people)) {
			if people[group] >= 9 {
				t.Logf("at %v of the light: %.0f of %.0f %s subjects are usable", light, usables[group], people[group], group)
				shares = append(shares, usables[group]/people[group])
			}
		}
		t.Logf("at %v of the light: %.0f usable faces are read otherwise than in full light", light, wrong)
		if light >= 1.0/4 {
			require.Greater(t, slices.Min(shares), 0.85)
			require.Less(t, wrong, 0.06*float64(len(clean)))
		}
	}
}

func TestUnusableFacesCountInNoSum(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	covered := smiling(t, "drawbox=0:205:640:155:gray:fill")
	require.NotContains(t, mien(t, 0, "run", covered, "-o", dir).stdout.String(), "expressions")
	rows := kit.Rows(t, dir, "faces")
	require.True(t, slices.ContainsFunc(rows, func(r kit.Row) bool { return r["emotion"] != nil }))
	window := kit.Rows(t, dir, "windows")[0]
	require.Equal(t, []any{0.0, 0.0, nil}, []any{window["tracks"], window["usable"], window["p_sadness"]})
	mien(t, 0, "report", dir)
	browse(t, "file://"+dir+"/report.html").shows("no usable face")
}

// TestTrialQualityPredictsARightReading spoils those of FER+'s validation faces that did not set quality's factors.
func TestTrialQualityPredictsARightReading(t *testing.T) {
	kit.NeedLong(t)
	const setTheFactors = 1200
	set, err := dataset.FERPlus(kit.Data(t, "fer2013"))
	require.NoError(t, err)
	dir, labels := t.TempDir(), map[string]string{}
	for i, sample := range set.Validation[setTheFactors:] {
		path := fmt.Sprintf("%s/%d.bmp", dir, i)
		labels[path] = set.Labels[sample.Label()]
		paste(t, sample.Face, path)
		picture := gocv.IMRead(path, gocv.IMReadGrayScale)
		switch strength := float64(1 + i/5%3); i % 5 {
		case 1:
			require.NoError(t, gocv.GaussianBlur(picture, &picture, image.Point{}, 2*strength, 2*strength, gocv.BorderDefault))
		case 2:
			require.NoError(t, gocv.Resize(picture, &picture, image.Point{}, 0.33/strength, 0.33/strength, gocv.InterpolationArea))
		case 3:
			require.NoError(t, gocv.Rectangle(&picture, image.Rect(140, 230-22*int(strength), 245, 250), color.RGBA{B: 90}, -1))
		case 4:
			picture.MultiplyFloat(float32(math.Pow(0.35, strength)))
		}
		require.True(t, gocv.IMWrite(path, picture))
		picture.Close()
	}
	var read, right [3]float64
	for _, row := range faces(t, dir) {
		if row["emotion"] != nil {
			band := int(count(usable(row)) + count(row.Num("quality") >= 0.9))
			read[band]++
			right[band] += count(row["emotion"] == labels[row.Text("stream")])
		}
	}
	for band, name := range []string{"below 0.4", "0.4 to 0.9", "from 0.9"} {
		t.Logf("quality %s: %.1f%% of %.0f are right", name, 100*right[band]/read[band], read[band])
	}
	require.Greater(t, right[2]/read[2], right[0]/read[0]+0.1)
}
