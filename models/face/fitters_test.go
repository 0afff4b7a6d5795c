package face_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/models/face"
	"mien/models/inference"
	"mien/stages/decode"
)

// fitters holds the follower beside Google's networks, to which the tests compare it.
type fitters struct {
	t        testing.TB
	google   *face.Networks
	follower *face.Follower
}

func openFitters(t testing.TB) fitters {
	google, err := face.Open(inference.CPU)
	require.NoError(t, err)
	t.Cleanup(google.Close)
	follower, err := face.OpenFollower(inference.CPU)
	require.NoError(t, err)
	t.Cleanup(follower.Close)
	return fitters{t, google, follower}
}

// search returns the faces of which the detector is sure, in a view of size pixels of the whole frame.
func (f fitters) search(frame *codecs.Frame, size int) []face.Detection {
	width, height := float64(frame.Width), float64(frame.Height)
	whole := face.Region{Centre: codecs.Point{X: width / 2, Y: height / 2}, Side: max(width, height)}
	found, err := f.google.Detect(frame.Picture, whole.View(size))
	require.NoError(f.t, err)
	return slices.DeleteFunc(found, func(d face.Detection) bool { return d.Score < 0.5 })
}

// mesh fits Google's mesh so many times, each from the answer before.
func (f fitters) mesh(p *codecs.Picture, region face.Region, passes int) (fit face.Fit) {
	for range passes {
		var err error
		fit, err = f.google.Fit(p, region)
		require.NoError(f.t, err)
		region = fit.Region()
	}
	return fit
}

// follow fits the follower so many times, each from the answer before.
func (f fitters) follow(p *codecs.Picture, region face.Region, passes int) (sight face.Sight) {
	for range passes {
		var err error
		sight, err = f.follower.Fit(p, region)
		require.NoError(f.t, err)
		region = sight.Region()
	}
	return sight
}

func photo(t testing.TB, path string) *codecs.Frame {
	frame, err := decode.OneFrame(t.Context(), path, 0)
	require.NoError(t, err)
	t.Cleanup(frame.DropPicture)
	return frame
}

// eachFrame shows see the frames of a clip, whose pictures are valid only for that call.
func eachFrame(t testing.TB, path string, selection decode.Selection, see func(*codecs.Frame)) {
	file, err := decode.OpenFile(t.Context(), path, selection, 1)
	require.NoError(t, err)
	defer file.Close()
	for frame, _ := file.Next(); frame != nil; frame, _ = file.Next() {
		see(frame)
		frame.DropPicture()
	}
}

// eyeSpan returns the distance between the outer eye corners.
func eyeSpan(m codecs.Mesh) float64 { return m.Point(33).Distance(m.Point(263)) }

// apart returns the mean distance between the landmarks of two meshes, without the jaw, over the first's eye span.
func apart(a, b codecs.Mesh) (distance float64) {
	inner := face.LandmarkIndices()[17:]
	for _, i := range inner {
		distance += a.Point(i).Distance(b.Point(i))
	}
	return distance / float64(len(inner)) / eyeSpan(a)
}

func count(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
