package face_test

import (
	"image"
	"math"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/models/imaging"
	"mien/models/inference"
	"mien/stages/decode"
)

func TestFollowerFitsFromTheDetectorsRegion(t *testing.T) {
	f, frame := openFitters(t), photo(t, kit.Sample(t, kit.Group))
	found := f.search(frame, 192)
	require.Len(t, found, 5)
	for _, d := range found {
		sight := f.follow(frame.Picture, d.Region(), 2)
		require.Greater(t, sight.Score, float32(0.5))
		require.Less(t, apart(f.mesh(frame.Picture, d.Region(), 2).Mesh, sight.Mesh), 0.05)
	}
}

func TestFollowerAndPatchReadTheUprightFrame(t *testing.T) {
	f, frame := openFitters(t), photo(t, kit.Sample(t, kit.Portrait))
	region := f.search(frame, 128)[0].Region()
	// The same picture, stored on its side and in the full range.
	toFrame := codecs.Affine{0, 1, 0, -1, 0, float64(frame.Height)}
	grey, err := imaging.Grey(frame.Picture, toFrame, frame.Height, frame.Width)
	require.NoError(t, err)
	turned := imaging.PictureOf(grey)
	turned.ToStored = toFrame.Inverse()
	require.Less(t, apart(f.follow(frame.Picture, region, 1).Mesh, f.follow(turned, region, 1).Mesh), 0.005)

	patch, err := region.Patch(frame.Picture, 512)
	require.NoError(t, err)
	again, err := region.Patch(turned, 512)
	require.NoError(t, err)
	for i, grey := range patch.Grey.Pix {
		require.LessOrEqual(t, math.Abs(float64(grey)-float64(again.Grey.Pix[i])), 3.0)
	}

	_, err = f.follower.Fit(frame.Picture, face.Region{Side: math.NaN()})
	require.ErrorContains(t, err, "no real place")
}

func TestFollowerOnWebGPUMatchesTheCPU(t *testing.T) {
	kit.NeedLong(t)
	kit.SoftwareGPU(t)
	f, frame := openFitters(t), photo(t, kit.Sample(t, kit.Group))
	gpu, err := face.OpenFollower(inference.WebGPU)
	require.NoError(t, err)
	defer gpu.Close()
	var callers sync.WaitGroup
	for _, d := range f.search(frame, 192) {
		want := f.follow(frame.Picture, d.Region(), 1)
		callers.Go(func() {
			got, err := gpu.Fit(frame.Picture, d.Region())
			if assert.NoError(t, err) {
				assert.InDeltaSlice(t, []float32{want.Score, want.Eyes, want.Mouth}, []float32{got.Score, got.Eyes, got.Mouth}, 0.001)
				assert.InDeltaSlice(t, want.Mesh.Floats, got.Mesh.Floats, 0.01)
			}
		})
	}
	callers.Wait()
}

// tally has, for each case, whether the follower gave the right answer.
type tally map[string][]float64

func (c tally) add(name string, right bool) { c[name] = append(c[name], count(right)) }

func (c tally) require(t *testing.T, least float64) {
	for name, answers := range c {
		t.Logf("%s: %.1f%% of %d", name, 100*stat.Mean(answers, nil), len(answers))
		assert.GreaterOrEqual(t, stat.Mean(answers, nil), least, name)
	}
}

// hardCases spoils a face in many ways, and notes whether the follower tells each.
func (f fitters) hardCases(frame *codecs.Frame, cases tally) {
	const size = 192
	clean := f.mesh(frame.Picture, f.search(frame, 128)[0].Region(), 2)
	patch, err := clean.Region().Patch(frame.Picture, size)
	require.NoError(f.t, err)
	mesh := face.Moved(clean.Mesh, patch.ToFrame.Inverse())
	region := face.Fit{Mesh: mesh}.Region()
	changed := func(change func(*codecs.Plane)) face.Sight {
		grey := codecs.NewPlane(size, size)
		copy(grey.Pix, patch.Grey.Pix)
		change(&grey)
		return f.follow(imaging.PictureOf(grey), region, 2)
	}
	whole := func(s face.Sight) bool { return min(s.Score, s.Eyes, s.Mouth) > 0.5 }
	around := func(point, width, height int) image.Rectangle {
		at := mesh.Point(point)
		return image.Rect(-width/2, -height/2, width/2, height/2).Add(image.Pt(int(at.X), int(at.Y)))
	}

	cases.add("a clear face fits, with eyes and mouth", whole(changed(func(*codecs.Plane) {})))
	cases.add("so it does in a quarter of the light", whole(changed(func(p *codecs.Plane) { imaging.Relight(*p, 1, 0.25) })))
	glasses := changed(func(p *codecs.Plane) {
		imaging.Fill(*p, around(159, 36, 26), 0)
		imaging.Fill(*p, around(386, 36, 26), 0)
	})
	cases.add("black lenses hide only the eyes", glasses.Score > 0.5 && glasses.Eyes < 0.5 && glasses.Mouth > 0.5)
	cheek := around(50, 0, 0).Min
	covered := changed(func(p *codecs.Plane) { imaging.Fill(*p, around(14, 64, 36), p.Row(cheek.Y)[cheek.X]) })
	cases.add("a skin-coloured block hides only the mouth", covered.Score > 0.5 && covered.Eyes > 0.5 && covered.Mouth < 0.5)
	cut := changed(func(p *codecs.Plane) { p.Height = int(mesh.Point(2).Y) })
	cases.add("a frame that ends at the nose has no mouth", min(cut.Score, cut.Mouth) < 0.5)

	picture := imaging.PictureOf(patch.Grey)
	for _, quarters := range []float64{1, 2, 3} {
		turned := region
		turned.Angle += quarters * math.Pi / 2
		cases.add("a region turned by 90° or 180° does not fit", f.follow(picture, turned, 1).Score < 0.5)
		slid := clean.Region()
		slid.Centre.X += 0.4 * slid.Side * math.Cos(quarters*math.Pi/2)
		slid.Centre.Y += 0.4 * slid.Side * math.Sin(quarters*math.Pi/2)
		cases.add("a region that has slid off does not fit", f.follow(frame.Picture, slid, 1).Score < 0.5)
	}
}

func TestFollowerTellsTheHardCases(t *testing.T) {
	f, cases := openFitters(t), tally{}
	f.hardCases(photo(t, kit.Sample(t, kit.Portrait)), cases)
	random := rand.New(rand.NewPCG(1, 1))
	eachFrame(t, kit.Sample(t, kit.NoFace), decode.Selection{}, func(frame *codecs.Frame) {
		for range 5 {
			width, height := float64(frame.Width), float64(frame.Height)
			centre := codecs.Point{X: width * random.Float64(), Y: height * random.Float64()}
			region := face.Region{Centre: centre, Side: height * (0.1 + random.Float64()/2)}
			cases.add("a scene with no face does not fit", f.follow(frame.Picture, region, 1).Score < 0.5)
		}
	})
	cases.require(t, 0.99)
}

func TestAccuracyOfTheFollowerOnHardCases(t *testing.T) {
	kit.NeedLong(t)
	paths, err := filepath.Glob(kit.Data(t, "london") + "/*/*.jpg")
	require.NoError(t, err)
	f, cases := openFitters(t), tally{}
	for _, path := range paths {
		f.hardCases(photo(t, path), cases)
	}
	cases.require(t, 0.95)
}

func TestFollowerSeesAHandOnTheFace(t *testing.T) {
	f, cases := openFitters(t), tally{}
	var region face.Region
	eachFrame(t, kit.Sample(t, kit.Clip), decode.Selection{}, func(frame *codecs.Frame) {
		if region.Side == 0 {
			region = f.search(frame, 128)[0].Region()
		}
		sight := f.follow(frame.Picture, region, 1)
		region = sight.Region()
		cases.add("the face fits", sight.Score > 0.5)
		seen := min(sight.Eyes, sight.Mouth) > 0.5
		switch {
		case frame.PTS >= 4 && frame.PTS <= 9:
			cases.add("the hand hides the mouth or an eye", !seen)
		case frame.PTS > 10:
			cases.add("eyes and mouth are seen once it has gone", seen)
		}
	})
	cases.require(t, 0.8)
}

func BenchmarkFit(b *testing.B) {
	f, frame := openFitters(b), photo(b, kit.Sample(b, kit.Clip))
	region := f.search(frame, 128)[0].Region()
	b.Run("mesh", func(b *testing.B) {
		for b.Loop() {
			f.mesh(frame.Picture, region, 1)
		}
	})
	b.Run("follower", func(b *testing.B) {
		for b.Loop() {
			f.follow(frame.Picture, region, 1)
		}
	})
}
