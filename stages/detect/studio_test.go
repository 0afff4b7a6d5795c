package detect

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/internal/setting"
	kit "mien/internal/testkit"
	"mien/models/imaging"
	"mien/stages/decode"
)

// The studio cuts real people out of clips and photos, and moves them by a script. So it knows who is where.

const (
	// A cutout has a face of cutFace pixels, whose centre is at cutX and cutY.
	cutWidth, cutHeight, cutX, cutY, cutFace = 144, 200, 72, 76, 66
	// takeRate is the cutouts for each second of a performer.
	takeRate = 15
)

// yuv is a picture in full range, with a chroma for each pixel.
type yuv [3]codecs.Plane

// viewOf returns a view of a picture. toFrame maps a point of the view to the upright frame.
func viewOf(p *codecs.Picture, toFrame codecs.Affine, width, height int) (view yuv, err error) {
	toChroma := toFrame.Then(p.ToStored).Then(codecs.Scaling(1/float64(p.ChromaX), 1/float64(p.ChromaY)))
	view[0], err = imaging.Grey(p, toFrame, width, height)
	for i, plane := range []codecs.Plane{p.U, p.V} {
		view[1+i] = codecs.NewPlane(width, height)
		if err == nil {
			err = imaging.Warp(view[1+i], plane, toChroma)
		}
	}
	return view, err
}

func (y yuv) frame(pts float64) *codecs.Frame {
	picture := imaging.PictureOf(y[0])
	picture.U, picture.V = y[1], y[2]
	picture.ChromaX, picture.ChromaY = 1, 1
	picture.Release = func() {}
	return &codecs.Frame{PTS: pts, Width: y[0].Width, Height: y[0].Height, Picture: picture}
}

// performer is a person's cutouts in order, which play forward and then backward.
type performer []yuv

func (p performer) at(seconds float64) yuv {
	i := int(seconds*takeRate) % (2 * len(p))
	return p[min(i, 2*len(p)-1-i)]
}

type studio struct {
	*testing.T
	detector *Detector
}

func newStudio(t *testing.T) studio {
	detector, err := Open(setting.Defaults[Settings]())
	require.NoError(t, err)
	t.Cleanup(detector.Close)
	return studio{t, detector}
}

// eachFrame decodes a file of the data sets.
func (s studio) eachFrame(name string, selection decode.Selection, each func(*codecs.Frame)) {
	file, err := decode.OpenFile(s.Context(), kit.Data(s, name), selection, 1)
	require.NoError(s, err)
	defer file.Close()
	for f, end := file.Next(); end == nil; f, end = file.Next() {
		each(f)
	}
}

// cutOut returns the person in a clip or a photo whose face is between two shares of its width.
func (s studio) cutOut(name string, left, right float64) (cutouts performer) {
	var width, side float64
	stage := s.detector.Stream(Filter{}, func(p *codecs.Picture, f *codecs.Face) error {
		centre := f.Box.Centre()
		if centre.X < left*width || centre.X > right*width {
			return nil
		}
		if side == 0 {
			side = sideOf(f.Box)
		}
		zoom := side / cutFace
		toFrame := codecs.Shift(-cutX, -cutY).Then(codecs.Scaling(zoom, zoom)).Then(codecs.Shift(centre.X, centre.Y))
		cutout, err := viewOf(p, toFrame, cutWidth, cutHeight)
		cutouts = append(cutouts, cutout)
		return err
	})
	s.eachFrame(name, decode.Selection{FPS: takeRate, Until: 8}, func(f *codecs.Frame) {
		width = float64(f.Width)
		stage.Process([]*codecs.Frame{f})
		stage.Process(nil)
	})
	require.NotEmpty(s, cutouts, name)
	return cutouts
}

// stills returns someone who holds each of some photos for so many cutouts.
func (s studio) stills(each int, names ...string) (cutouts performer) {
	for _, name := range names {
		cutouts = append(cutouts, slices.Repeat(s.cutOut(name, 0, 1)[:1], each)...)
	}
	return cutouts
}

// londoners names the photos in the London Set.
func (s studio) londoners() (names []string) {
	paths, err := filepath.Glob(kit.Data(s, "london/neutral") + "/*.jpg")
	require.NoError(s, err)
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

// performer returns the one that a name stands for.
func (s studio) performer(name string) performer {
	var number int
	var left, right float64
	if _, err := fmt.Sscanf(name, "london %d", &number); err == nil { // Neutral for 3 s, and then smiling.
		photo := s.londoners()[number]
		return s.stills(3*takeRate, "london/neutral/"+photo, "london/smiling/"+photo)
	}
	if _, err := fmt.Sscanf(name, "pointing %d", &number); err == nil { // The head turns from side to side, and nods.
		var names []string
		for _, pose := range strings.Fields("+0+0 +0+15 +0+30 +0+45 +15+30 +15+15 +15+0 +15-15 +0-30 +0-45 -15-30 -15-15 -15+0") {
			paths, err := filepath.Glob(fmt.Sprintf("%s/person%02d1??%s.jpg", kit.Data(s, "pointing04"), number, pose))
			require.NoError(s, err)
			names = append(names, "pointing04/"+filepath.Base(paths[0]))
		}
		return s.stills(takeRate/2, names...)
	}
	_, err := fmt.Sscanf(name, "%s %f %f", &name, &left, &right)
	require.NoError(s, err)
	return s.cutOut(name, left, right)
}

// backdrops returns a room and a sky.
func (s studio) backdrops() []yuv {
	return []yuv{s.backdrop("videos/backs-turned.mp4"), s.backdrop("videos/no-face.mp4")}
}

func (s studio) backdrop(name string) yuv {
	f, err := decode.OneFrame(s.Context(), kit.Data(s, name), 0)
	require.NoError(s, err)
	defer f.DropPicture()
	zoom := float64(f.Width) / frameWidth
	view, err := viewOf(f.Picture, codecs.Scaling(zoom, zoom), frameWidth, frameHeight)
	require.NoError(s, err)
	return view
}

// role puts the centre of a performer's face at a place.
type role struct {
	who  int
	x, y float64
	// skip is added to the performer's own time.
	skip float64
	// tile shows the whole cutout, as a video call does, and not only the head and the body.
	tile bool
}

// hides reports whether the role fills a point of the frame.
func (r role) hides(x, y float64) bool {
	x, y = x-r.x, y-r.y
	if x < -cutX || x >= cutWidth-cutX || y < -cutY || y >= cutHeight-cutY {
		return false
	}
	head := x*x/(40*40)+(y+8)*(y+8)/(56*56) < 1
	return r.tile || head || y > 30 && math.Abs(x) < 1.5*y-25
}

// shot is a moment of a scene. Later roles stand before earlier ones, and the cover before all.
type shot struct {
	backdrop int
	roles    []role
	cover    codecs.Box
	// dim is the share of the light that is taken away, which also makes it warmer.
	dim float64
}

// inView returns the share of a role's face that can be seen.
func (s shot) inView(i int) (share float64) {
	const across = 7
	for point := range across * across {
		x := s.roles[i].x + 0.8*cutFace*(float64(point%across)/(across-1)-0.5)
		y := s.roles[i].y + 0.9*cutFace*(float64(point/across)/(across-1)-0.5)
		dot := codecs.Box{X: x, Y: y, W: 1, H: 1}
		shown := dot.Intersect(codecs.Box{W: frameWidth, H: frameHeight}).Area() > 0 && dot.Intersect(s.cover).Area() == 0
		if shown && !slices.ContainsFunc(s.roles[i+1:], func(r role) bool { return r.hides(x, y) }) {
			share += 1.0 / (across * across)
		}
	}
	return share
}

// draw paints the shot, with a camera's noise on the people.
func (s shot) draw(backdrops []yuv, cast []performer, pts float64, random *rand.Rand) (picture yuv) {
	for i, plane := range backdrops[s.backdrop] {
		picture[i] = plane
		picture[i].Pix = slices.Clone(plane.Pix)
	}
	for _, r := range s.roles {
		cutout, left, top := cast[r.who].at(pts+r.skip), int(r.x)-cutX, int(r.y)-cutY
		for y := max(top, 0); y < min(top+cutHeight, frameHeight); y++ {
			noise := random.Uint64()
			for x := max(left, 0); x < min(left+cutWidth, frameWidth); x++ {
				if r.hides(float64(x), float64(y)) {
					from, to := (y-top)*cutWidth+x-left, y*frameWidth+x
					picture[0].Pix[to] = byte(min(max(int(cutout[0].Pix[from])+int(noise>>(x%61)&7)-3, 0), 255))
					picture[1].Pix[to] = cutout[1].Pix[from]
					picture[2].Pix[to] = cutout[2].Pix[from]
				}
			}
		}
	}
	cover := s.cover.Intersect(codecs.Box{W: frameWidth, H: frameHeight})
	for i, plane := range picture {
		for y := int(cover.Y); y < int(cover.Y+cover.H) && cover.W > 0; y++ {
			copy(plane.Row(y)[int(cover.X):int(cover.X+cover.W)], backdrops[1][i].Row(y))
		}
		if s.dim > 0 {
			centre, cast := []float64{0, 128, 128}[i], []float64{0, -6, 6}[i]
			for j, v := range plane.Pix {
				plane.Pix[j] = byte(centre + (float64(v)-centre)*(1-s.dim) + cast*s.dim)
			}
		}
	}
	return picture
}
