package face_test

import (
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/stages/decode"
)

// These tests hold the follower to Google's mesh, on people that it was not trained on. With -v they
// print the figures of docs/models.md.

func TestAccuracyOfTheFollowersLandmarks(t *testing.T) {
	dir, f := kit.Data(t, "dlib-faces"), openFitters(t)
	var ofMesh, ofFollower, fits, seen []float64
	for _, image := range kit.DlibPhotos(t) {
		frame := photo(t, filepath.Join(dir, image.File))
		for _, labelled := range image.Faces {
			var points []codecs.Point
			truth := codecs.Mesh{Floats: make(codecs.Floats, 3*codecs.MeshPoints)}
			for i, at := range face.LandmarkIndices() {
				p := codecs.Point{X: labelled.Points[i].X + 0.5, Y: labelled.Points[i].Y + 0.5}
				points = append(points, p)
				copy(truth.Floats[3*at:], []float32{float32(p.X), float32(p.Y)})
			}
			box := codecs.Bounds(points...)
			found, err := f.google.Detect(frame.Picture, face.Region{Centre: box.Centre(), Side: 2.2 * box.W}.View(64))
			require.NoError(t, err)
			require.NotEmpty(t, found)
			sight := f.follow(frame.Picture, found[0].Region(), 2)
			ofMesh = append(ofMesh, apart(truth, f.mesh(frame.Picture, found[0].Region(), 2).Mesh))
			ofFollower = append(ofFollower, apart(truth, sight.Mesh))
			fits = append(fits, count(sight.Score > 0.5))
			seen = append(seen, count(min(sight.Eyes, sight.Mouth) > 0.5))
		}
	}
	t.Logf("%d faces: the mesh is off by %.2f%% and the follower by %.2f%%; it fits %.0f%%, and sees eyes and mouth of %.0f%%",
		len(fits), 100*stat.Mean(ofMesh, nil), 100*stat.Mean(ofFollower, nil), 100*stat.Mean(fits, nil), 100*stat.Mean(seen, nil))
	require.Less(t, stat.Mean(ofFollower, nil), stat.Mean(ofMesh, nil)+0.001)
	require.Greater(t, stat.Mean(fits, nil), 0.95)
}

func TestAccuracyOfTheFollowersPose(t *testing.T) {
	// It was trained on the first four people.
	paths, err := filepath.Glob(kit.Data(t, "pointing04") + "/person0[5-8]*.jpg")
	require.NoError(t, err)
	f := openFitters(t)
	var yaw, pitch [2][]float64 // of the mesh, and of the follower
	var fits []float64
	for _, path := range paths {
		angles := regexp.MustCompile(`([+-]\d+)([+-]\d+)\.jpg$`).FindStringSubmatch(path)
		tilt, _ := strconv.ParseFloat(angles[1], 64)
		pan, _ := strconv.ParseFloat(angles[2], 64)
		if math.Abs(tilt) > 30 || math.Abs(pan) > 45 {
			continue
		}
		frame := photo(t, path)
		found := f.search(frame, 128)
		require.NotEmpty(t, found, path)
		sight := f.follow(frame.Picture, found[0].Region(), 2)
		fits = append(fits, count(sight.Score > 0.5))
		for i, mesh := range []codecs.Mesh{f.mesh(frame.Picture, found[0].Region(), 2).Mesh, sight.Mesh} {
			pose := face.NewHead(mesh).Pose()
			yaw[i] = append(yaw[i], math.Abs(float64(pose.Yaw)-pan))
			pitch[i] = append(pitch[i], math.Abs(float64(pose.Pitch)-tilt))
		}
	}
	t.Logf("%d photos: the mesh is off by %.2f° in yaw and %.2f° in pitch, the follower by %.2f° and %.2f°; it fits %.0f%%",
		len(fits), stat.Mean(yaw[0], nil), stat.Mean(pitch[0], nil), stat.Mean(yaw[1], nil), stat.Mean(pitch[1], nil), 100*stat.Mean(fits, nil))
	require.Less(t, stat.Mean(yaw[1], nil), stat.Mean(yaw[0], nil)+0.5)
	require.Less(t, stat.Mean(pitch[1], nil), stat.Mean(pitch[0], nil)+0.5)
	require.Greater(t, stat.Mean(fits, nil), 0.97)
}

// path is one face's meshes in consecutive frames: Google's, and then the follower's.
type path [2][]codecs.Mesh

// followBoth has each network follow its own answers through a clip, from the first frame with faces,
// until either loses the face. It counts those that the follower lost first.
func (f fitters) followBoth(clip string) (paths []path, lost int) {
	var regions [][2]face.Region
	var ended []bool
	eachFrame(f.t, clip, decode.Selection{}, func(frame *codecs.Frame) {
		if paths == nil {
			for _, d := range f.search(frame, 384) {
				if fit := f.mesh(frame.Picture, d.Region(), 2); fit.Score > 0.5 {
					regions = append(regions, [2]face.Region{fit.Region(), fit.Region()})
					paths = append(paths, path{})
					ended = append(ended, false)
				}
			}
		}
		for i := range paths {
			if ended[i] {
				continue
			}
			fit, sight := f.mesh(frame.Picture, regions[i][0], 1), f.follow(frame.Picture, regions[i][1], 1)
			ended[i] = min(fit.Score, sight.Score) < 0.5
			if ended[i] {
				lost += int(count(fit.Score >= 0.5))
				continue
			}
			regions[i] = [2]face.Region{fit.Region(), sight.Region()}
			paths[i] = path{append(paths[i][0], fit.Mesh), append(paths[i][1], sight.Mesh)}
		}
	})
	return paths, lost
}

// jitter returns the mean distance of a mesh from the middle of the one before it and the one after.
func jitter(meshes []codecs.Mesh) (mean float64) {
	for i := 1; i+1 < len(meshes); i++ {
		middle := make(codecs.Floats, len(meshes[i].Floats))
		for j := range middle {
			middle[j] = (meshes[i-1].Floats[j] + meshes[i+1].Floats[j]) / 2
		}
		mean += apart(meshes[i], codecs.Mesh{Floats: middle}) / float64(len(meshes)-2)
	}
	return mean
}

// gap compares the distance of two mesh points along a path: the correlation, and each network's standard deviation.
func (p path) gap(upper, lower int) (correlation, ofMesh, ofFollower float64) {
	var values [2][]float64
	for i, meshes := range p {
		for _, mesh := range meshes {
			span := mesh.Point(33).Distance(mesh.Point(263))
			values[i] = append(values[i], mesh.Point(upper).Distance(mesh.Point(lower))/span)
		}
	}
	return stat.Correlation(values[0], values[1], nil), stat.StdDev(values[0], nil), stat.StdDev(values[1], nil)
}

func TestAccuracyOfFollowing(t *testing.T) {
	kit.NeedLong(t)
	clips := []string{"expressions-360p.mp4", "talker-1.mpg", "talker-2.mpg", "talker-3.mpg",
		"one-face-720p.mp4", "two-children-720p.mp4", "three-faces-720p.mp4", "five-faces-720p.mp4",
		"small-face-signing.mkv", "two-heads-turning.gif", "two-walking.gif", "face-then-none-hevc.mov"}
	f := openFitters(t)
	var distances, eyes, lips, frames []float64
	var jitters [2][]float64
	for _, clip := range clips {
		paths, lost := f.followBoth(kit.Data(t, "videos/"+clip))
		t.Logf("%s: the follower loses %d of %d faces before the mesh does", clip, lost, len(paths))
		for _, p := range paths {
			if len(p[0]) < 20 {
				continue
			}
			distance := 0.0
			for i := range p[0] {
				distance += apart(p[0][i], p[1][i]) / float64(len(p[0]))
			}
			eye, meshEye, followerEye := p.gap(159, 145)
			lip, meshLip, followerLip := p.gap(13, 14)
			t.Logf("  %3d frames, %.1f%% apart, jitter %.2f%% and %.2f%%; eyes r = %.2f (spread %.3f and %.3f), lips r = %.2f (%.3f and %.3f)",
				len(p[0]), 100*distance, 100*jitter(p[0]), 100*jitter(p[1]), eye, meshEye, followerEye, lip, meshLip, followerLip)
			distances = append(distances, distance)
			eyes = append(eyes, eye)
			lips = append(lips, lip)
			frames = append(frames, float64(len(p[0])))
			for i := range jitters {
				jitters[i] = append(jitters[i], jitter(p[i]))
			}
		}
	}
	mean := func(values []float64) float64 { return stat.Mean(values, frames) }
	t.Logf("%d faces: %.1f%% apart; jitter %.2f%% for the mesh and %.2f%% for the follower; eyes r = %.2f, lips r = %.2f",
		len(frames), 100*mean(distances), 100*mean(jitters[0]), 100*mean(jitters[1]), mean(eyes), mean(lips))
	require.Less(t, mean(distances), 0.04)
	require.Less(t, mean(jitters[1]), mean(jitters[0]))
	require.Greater(t, mean(eyes), 0.75)
	require.Greater(t, mean(lips), 0.75)
}
