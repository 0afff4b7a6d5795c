package main

import (
	"bytes"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gocv.io/x/gocv"
	"gonum.org/v1/gonum/stat"

	kit "mien/internal/testkit"
)

// With -v these tests print the figures of docs/behaviour.md. Their labels for the clips are
// model-labelled, from contact sheets of every frame.

func mean(rows []kit.Row, column string) float64 { return stat.Mean(kit.Column(rows, column), nil) }

// analysed returns the folder of a run with --gaze on a clip of the data sets. Tests share it, and only read it.
func analysed(t *testing.T, clip string) string {
	dir := filepath.Join(clipResults.dir, ".clips", clip, "results")
	return runOnce(t, dir, kit.Data(t, clip), "--gaze")
}

// people returns the names of London's photos: all of them for the long trials, else some.
func people(t *testing.T) (names []string) {
	entries, err := os.ReadDir(kit.Data(t, "london/neutral"))
	require.NoError(t, err)
	for i := 0; i < len(entries); i += times(8, 1) {
		names = append(names, entries[i].Name())
	}
	return names
}

func TestSmileAndGazeOnLondon(t *testing.T) {
	t.Parallel()
	london := kit.Data(t, "london")
	photos := kit.By[string](faces(t, london, "--gaze"), "stream")
	higher, off := 0.0, []float64(nil)
	for path, rows := range photos {
		if smiling := filepath.Join(london, "smiling", filepath.Base(path)); smiling != path {
			higher += count(photos[smiling][0].Num("au12") > rows[0].Num("au12"))
		}
		require.False(t, rows[0]["occluded"].(bool), path)
		if rows[0]["gaze_yaw"] != nil {
			off = append(off, math.Hypot(rows[0].Num("gaze_yaw"), rows[0].Num("gaze_pitch")))
		}
	}
	t.Logf("au12 is higher with the smile for %.0f of 102; gaze is %.1f° off the axis on %d of 204 photos", higher, stat.Mean(off, nil), len(off))
	require.GreaterOrEqual(t, higher/102, 0.95)
	require.Less(t, stat.Mean(off, nil), 8.0)
	require.Greater(t, len(off), 200)
}

// spans lists frames, as first and last of each stretch.
type spans [][2]int

func (s spans) of(rows []kit.Row) (within []kit.Row) {
	for _, span := range s {
		within = append(within, rows[span[0]:span[1]+1]...)
	}
	return within
}

func TestBlinksAndSpeech(t *testing.T) {
	t.Parallel()
	found, all := 0.0, 0.0
	for name, labels := range map[string]struct{ blinks, half, shut, parted, closed spans }{
		"talker-1.mpg":         {spans{{43, 44}, {50, 53}}, nil, nil, spans{{18, 20}, {36, 37}, {49, 51}}, spans{{0, 10}, {23, 25}, {56, 74}}},
		"talker-2.mpg":         {spans{{21, 22}}, nil, nil, spans{{20, 21}, {27, 33}, {44, 47}}, spans{{17, 19}, {23, 25}, {40, 41}, {56, 74}}},
		"talker-3.mpg":         {spans{{28, 30}}, nil, nil, spans{{15, 16}, {29, 34}, {45, 48}}, spans{{18, 19}, {36, 37}, {56, 74}}},
		"expressions-360p.mp4": {spans{{153, 154}, {288, 289}, {386, 387}}, spans{{201, 202}, {248, 249}}, spans{{0, 140}, {424, 471}}, nil, nil},
	} {
		dir := analysed(t, "videos/"+name)
		rows, stray, gazeless := kit.Rows(t, dir, "faces"), 0.0, 0.0
		for _, blink := range labels.blinks {
			during := spans{blink}.of(rows)
			found, all = found+count(slices.Max(kit.Column(during, "au45")) >= 2), all+1
			gazeless += count(slices.ContainsFunc(during, func(r kit.Row) bool { return r["gaze_yaw"] == nil }))
		}
		for _, blink := range labels.half { // The irises stay in sight.
			require.Greater(t, slices.Max(kit.Column(spans{blink}.of(rows), "au45")), 0.5)
		}
		for i, row := range rows {
			near := func(s [2]int) bool { return i >= s[0]-2 && i <= s[1]+2 }
			stray += count(row["au45"] != nil && row.Num("au45") >= 2 && !slices.ContainsFunc(slices.Concat(labels.blinks, labels.half, labels.shut), near))
		}
		t.Logf("%s: gaze is null in %.0f of %d blinks; au45 reaches 2 in %.0f of %d frames with open eyes", name, gazeless, len(labels.blinks), stray, len(rows))
		require.Less(t, stray, 0.05*float64(len(rows)))
		if labels.parted != nil {
			parted, closed := kit.Column(labels.parted.of(rows), "au25"), kit.Column(labels.closed.of(rows), "au25")
			t.Logf("%s: au25 is from %.2f with the lips parted, and up to %.2f with them closed", name, slices.Min(parted), slices.Max(closed))
			require.Greater(t, stat.Mean(parted, nil), stat.Mean(closed, nil)+0.7)
			require.Equal(t, float64(len(labels.blinks)), gazeless)
			require.Empty(t, kit.Rows(t, dir, "episodes"), "speech alone is no expression")
		}
	}
	t.Logf("%.0f of %.0f blinks found", found, all)
	require.GreaterOrEqual(t, found/all, 0.9)
}

func TestEpisodesOfTheDemoClip(t *testing.T) {
	t.Parallel()
	// Her brows knit within the first second. She weeps until 5.7 s, looks up, and smiles from about 9.7 s to the end.
	episodes := kit.By[string](kit.Rows(t, undisturbed(t), "episodes"), "emotion")
	require.Len(t, episodes["sadness"], 1)
	require.Len(t, episodes["happiness"], 1)
	sadness, smile := episodes["sadness"][0], episodes["happiness"][0]
	require.Less(t, sadness.Num("start"), 1.0)
	require.Less(t, sadness.Num("apex"), 5.7)
	require.Greater(t, sadness.Num("end"), 5.7)
	require.InDelta(t, 9.7, smile.Num("start"), 0.5)
	require.InDelta(t, 19.65, smile.Num("end"), 0.05, "an open episode is closed at the end")
}

func TestEpisodesDoNotDependOnTheFrameRate(t *testing.T) {
	kit.NeedLong(t)
	clips := []string{"videos/expressions-360p.mp4", "videos/face-then-none-hevc.mov", "videos/one-face-720p.mp4",
		"videos/three-faces-720p.mp4", "videos/two-children-720p.mp4", "videos/talker-2.mpg", "videos/talker-3.mpg",
		"videos/five-faces-720p.mp4", "videos/small-face-signing.mkv", "videos/two-heads-turning.gif"}
	for _, emotion := range []string{"ANG", "DIS", "FEA", "HAP", "NEU", "SAD"} {
		clips = append(clips, "crema-d/1001_DFA_"+emotion+"_XX.flv")
	}
	var episodes [2][]kit.Row
	slower := []string{"--fps", "10"}
	for _, clip := range clips {
		episodes[0] = append(episodes[0], kit.Rows(t, analysed(t, clip), "episodes")...)
		slower = append(slower, kit.Data(t, clip))
	}
	episodes[1] = kit.Rows(t, analyse(t, slower...), "episodes")
	var long, matched, seconds, shared float64
	for i, these := range episodes {
		for _, a := range these {
			alike := slices.DeleteFunc(slices.Clone(episodes[1-i]), func(b kit.Row) bool {
				return a["stream"] != b["stream"] || a["emotion"] != b["emotion"]
			})
			twin := func(b kit.Row) bool {
				return max(math.Abs(a.Num("start")-b.Num("start")), math.Abs(a.Num("end")-b.Num("end"))) <= 0.2
			}
			seconds += a.Num("end") - a.Num("start")
			shared += secondsWithin(a, alike)
			if a.Num("end")-a.Num("start") >= 1 {
				long++
				if slices.ContainsFunc(alike, twin) {
					matched++
				} else {
					t.Logf("no twin: %v", kit.Without([]kit.Row{a}, "run", "time"))
				}
			}
		}
	}
	t.Logf("%.0f of %.0f episodes of a second or more have a twin within 0.2 s at the other rate", matched, long)
	// One smile that fades slowly decides up to four twins, and so their count is only a coarse check.
	t.Logf("%.1f%% of the episodes' %.0f s lie in an episode of the other rate", 100*shared/seconds, seconds)
	require.GreaterOrEqual(t, shared/seconds, 0.9)
	require.GreaterOrEqual(t, matched/long, 0.6)
}

// secondsWithin returns how much of an episode lies within any of some others.
func secondsWithin(episode kit.Row, others []kit.Row) (seconds float64) {
	const step = 0.01
	for pts := episode.Num("start"); pts < episode.Num("end"); pts += step {
		seconds += step * count(slices.ContainsFunc(others, func(o kit.Row) bool { return o.Num("start") <= pts && pts < o.Num("end") }))
	}
	return seconds
}

// photo returns a picture as I420, at side×side pixels.
func photo(t *testing.T, path string, side int) []byte {
	picture := gocv.IMRead(path, gocv.IMReadColor)
	defer picture.Close()
	require.NoError(t, gocv.Resize(picture, &picture, image.Pt(side, side), 0, 0, gocv.InterpolationArea))
	require.NoError(t, gocv.CvtColor(picture, &picture, gocv.ColorBGRToYUVI420))
	return picture.ToBytes()
}

// blended writes a clip at 30 frames a second that turns from one photo into another and back within
// so many frames, with a second before and after. Its apex is at frame 30 + frames/2.
func blended(t *testing.T, from, to []byte, side, frames int) string {
	clip := bytes.NewBufferString(fmt.Sprintf("YUV4MPEG2 W%d H%[1]d F30:1 C420\n", side))
	for i := range 60 + frames {
		share := max(1-math.Abs(float64(i-30-frames/2))/(float64(frames)/2), 0)
		clip.WriteString("FRAME\n")
		for p := range from {
			clip.WriteByte(byte(float64(from[p]) + share*(float64(to[p])-float64(from[p])) + 0.5))
		}
	}
	return kit.Write(t, filepath.Join(t.TempDir(), "blend.y4m"), clip.String())
}

func TestTrialBlendedSmiles(t *testing.T) {
	kit.NeedLong(t)
	london := kit.Data(t, "london")
	smiles, right, readable := kit.By[string](faces(t, london+"/smiling"), "stream"), map[int]float64{}, 0.0
	for _, name := range people(t) {
		if smiles[london+"/smiling/"+name][0].Text("emotion") != "happiness" {
			continue
		}
		readable++
		t.Run(name, func(t *testing.T) {
			const side = 336
			neutral, smiling := photo(t, london+"/neutral/"+name, side), photo(t, london+"/smiling/"+name, side)
			for _, frames := range []int{9, 60} {
				episodes := kit.By[string](kit.Rows(t, analyse(t, blended(t, neutral, smiling, side, frames)), "episodes"), "emotion")["happiness"]
				if len(episodes) == 1 && math.Abs(30*episodes[0].Num("apex")-float64(30+frames/2)) < 2.01 && episodes[0]["micro"] == (frames == 9) {
					right[frames]++
				} else {
					t.Logf("%d frames: %v", frames, kit.Without(episodes, "run", "stream", "time"))
				}
			}
		})
	}
	t.Logf("of %.0f people whose smile is read, %.0f are right at 0.3 s and %.0f at 2 s", readable, right[9], right[60])
	require.GreaterOrEqual(t, min(right[9], right[60]), math.Floor(0.9*readable))
}

func TestHeldPhotoIsStillAndStatic(t *testing.T) {
	kit.NeedLong(t)
	const shaken = "scale=480:480,rotate=0.003*sin(5*t),crop=440:440:20+2*sin(7*t):20+2*sin(4*t+1):exact=1,format=yuv420p,noise=alls=10:allf=t"
	dir := analyse(t, kit.FFmpeg(t, "held.mp4", "-loop", "1", "-framerate", "15", "-t", "60", "-i", kit.Data(t, "london/neutral/002.jpg"), "-vf", shaken, "-preset", "ultrafast"))
	rows := kit.Rows(t, dir, "faces")
	require.Empty(t, kit.Rows(t, dir, "episodes"))
	for _, angle := range []string{"yaw", "pitch", "roll"} {
		jitter := stat.StdDev(kit.Column(rows, angle), nil)
		t.Logf("%s: standard deviation %.2f°", angle, jitter)
		require.Less(t, jitter, 0.3)
	}
	for _, row := range rows {
		require.Equal(t, row.Num("pts") > 4, row["static"])
	}
	windows := kit.Rows(t, dir, "windows")
	require.Equal(t, make([]float64, 6), kit.Column(windows, "tracks"))
	require.Nil(t, windows[0]["p_neutral"])
}

func changes(rows []kit.Row, column string) (n float64) {
	for i, row := range rows[1:] {
		n += count(row[column] != rows[i][column])
	}
	return n
}

func TestSmoothingOnRealClips(t *testing.T) {
	kit.NeedLong(t)
	var raw, smooth float64
	for name, rows := range kit.By[string](faces(t, kit.Data(t, "videos")), "stream") {
		for _, track := range kit.By[float64](slices.DeleteFunc(rows, func(r kit.Row) bool { return r["emotion"] == nil }), "track") {
			raw, smooth = raw+changes(track, "emotion"), smooth+changes(track, "emotion_smooth")
			require.False(t, slices.ContainsFunc(track, func(r kit.Row) bool { return r["static"].(bool) }), name)
		}
	}
	t.Logf("emotion changes %.0f times, and emotion_smooth %.0f", raw, smooth)
	require.LessOrEqual(t, smooth, raw/3)
}

func TestSmoothingFollowsARealChange(t *testing.T) {
	t.Parallel()
	rows := kit.Rows(t, undisturbed(t), "faces")
	settles := func(column string) float64 {
		for i := range slices.Backward(rows) {
			if rows[i][column] != "happiness" {
				return rows[i].Num("pts")
			}
		}
		return 0
	}
	t.Logf("emotion_smooth turns to the smile %.2f s after emotion", settles("emotion_smooth")-settles("emotion"))
	require.InDelta(t, settles("emotion"), settles("emotion_smooth"), 0.3)
}

func TestMirrorChangesSigns(t *testing.T) {
	t.Parallel()
	plain, mirrored := faces(t, excerpt(t, "a.mp4", "20"), "--gaze"), faces(t, excerpt(t, "b.mp4", "20", "-vf", "hflip"), "--gaze")
	require.Len(t, mirrored, len(plain))
	for _, column := range []string{"yaw", "roll", "gaze_yaw"} {
		var sums, sizes []float64
		for i, row := range plain {
			if row[column] != nil && mirrored[i][column] != nil {
				sums, sizes = append(sums, math.Abs(row.Num(column)+mirrored[i].Num(column))), append(sizes, math.Abs(row.Num(column)))
			}
		}
		t.Logf("%s: %.1f° on average, and the mirror's differs from its opposite by %.1f°", column, stat.Mean(sizes, nil), stat.Mean(sums, nil))
		require.Less(t, stat.Mean(sums, nil), min(3, stat.Mean(sizes, nil)))
	}
	require.InDelta(t, -mean(plain, "head_x"), mean(mirrored, "head_x"), 2)
}

func TestGazePointsWhereSheLooks(t *testing.T) {
	t.Parallel()
	rows := faces(t, kit.Sample(t, kit.Clip), "--gaze", "--duration", "10s", "--fov", "10")
	require.Nil(t, rows[50]["gaze_yaw"], "her eyes are shut")
	require.Greater(t, rows[146].Num("gaze_yaw"), 10.0, "to the image's left")
	require.Less(t, rows[232].Num("gaze_yaw"), -10.0, "to the image's right")
	require.Greater(t, rows[180].Num("gaze_pitch"), rows[146].Num("gaze_pitch")+5, "up")
}

func TestDistanceFollowsTheFieldOfView(t *testing.T) {
	t.Parallel()
	portrait := kit.Sample(t, kit.Portrait)
	row, width := faces(t, portrait, "--fov", "90")[0], kit.Rows(t, analyse(t, portrait), "frames")[0]
	points := row["landmarks"].([]float32)
	eyes := math.Hypot(float64(points[2*45]-points[2*36]), float64(points[2*45+1]-points[2*36+1]))
	require.InEpsilon(t, 90/eyes*max(width.Num("width"), width.Num("height"))/2, row.Num("head_z"), 0.03)
}

func TestRealHandLowersQuality(t *testing.T) {
	t.Parallel()
	rows := kit.Rows(t, undisturbed(t), "faces")
	covered, bare := spans{{72, 136}}.of(rows), spans{{0, 56}, {232, 471}}.of(rows)
	flagged := func(rows []kit.Row) float64 {
		return float64(len(kit.By[bool](rows, "occluded")[true])) / float64(len(rows))
	}
	t.Logf("with her hand on her face: quality %.2f, %.0f%% occluded; without: %.2f, %.0f%%",
		mean(covered, "quality"), 100*flagged(covered), mean(bare, "quality"), 100*flagged(bare))
	require.Less(t, mean(covered, "quality"), mean(bare, "quality")-0.2)
}

func TestAggregatesOnly(t *testing.T) {
	t.Parallel()
	group, single := kit.Sample(t, kit.Group), kit.Sample(t, kit.Portrait)
	dir := t.TempDir()
	require.Contains(t, mien(t, 0, "run", group, single, "-o", dir, "--aggregates-only", "3").stdout.String(), "withheld")
	require.Empty(t, slices.Concat(kit.Rows(t, dir, "faces"), kit.Rows(t, dir, "episodes")))
	for _, frame := range kit.Rows(t, dir, "frames") {
		require.Nil(t, frame["faces"])
	}
	windows := kit.Rows(t, dir, "windows")
	require.Len(t, windows, 1)
	require.Equal(t, []any{group, 5.0, 4.0}, []any{windows[0]["stream"], windows[0]["people"], windows[0]["tracks"]}, "one wears sunglasses")
	counted := slices.DeleteFunc(faces(t, group), func(r kit.Row) bool { return !usable(r) })
	require.InDelta(t, mean(counted, "p_happiness"), windows[0]["p_happiness"], 1e-6)
	mien(t, 2, "run", group, "-o", t.TempDir(), "--aggregates-only", "3", "--descriptors", "lbp")
}

func TestPicturesOnAWallDoNotUnlockAggregates(t *testing.T) {
	t.Parallel()
	const beside = "[0]scale=360:360,split[a][b];[1]crop=360:360:260:0[c];[a][b][c]hstack=3,noise=alls=6:allf=t"
	clip := kit.FFmpeg(t, "wall.mp4", "-loop", "1", "-framerate", "24", "-t", "6", "-i", kit.Sample(t, kit.Portrait),
		"-ss", "10", "-t", "6", "-i", kit.Sample(t, kit.Clip), "-filter_complex", beside, "-pix_fmt", "yuv420p", "-preset", "ultrafast")
	require.Equal(t, 3.0, kit.Rows(t, analyse(t, clip, "--window", "500ms", "--duration", "1s"), "windows")[0]["tracks"])
	require.Empty(t, kit.Rows(t, analyse(t, clip, "--window", "500ms", "--aggregates-only", "3"), "windows"))
}
