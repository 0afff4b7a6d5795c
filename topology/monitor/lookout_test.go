package monitor

import (
	"bytes"
	"image"
	"image/jpeg"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/models/imaging"
	"mien/sinks/dashboard"
	"mien/topology/spec"
)

// post is a lookout on a camera that always shows one face.
type post struct {
	Lookout
	surveys int
	scenes  []codecs.Scene
}

var everything = dashboard.Privacy{Faces: true, Pictures: true}

func (p *post) ask(privacy dashboard.Privacy) {
	p.wait(sceneRequest{privacy}, func(answer any) { p.scenes = append(p.scenes, answer.(codecs.Scene)) })
}

func (p *post) frame() {
	picture := imaging.PictureOf(codecs.NewPlane(1280, 720))
	picture.U, picture.V = codecs.NewPlane(640, 360), codecs.NewPlane(640, 360)
	picture.ChromaX, picture.ChromaY = 2, 2
	p.Look(&codecs.Frame{Width: 1280, Height: 720, Picture: picture}, func(*codecs.Frame) ([]codecs.SeenFace, error) {
		p.surveys++
		return []codecs.SeenFace{{Track: 1}}, nil
	})
}

func TestSceneHasOnlyWhatBothTopologiesAllow(t *testing.T) {
	all := []dashboard.Privacy{{}, {Faces: true}, everything}
	for _, cameras := range all {
		for _, pages := range all {
			p := &post{Lookout: Lookout{Privacy: cameras}}
			p.ask(pages)
			p.frame()
			scene := p.scenes[0]
			require.Equal(t, cameras.Faces && pages.Faces, scene.Faces != nil)
			require.Equal(t, cameras.Pictures && pages.Pictures, scene.Picture != nil)
			require.Equal(t, 1280, scene.Width)
			if scene.Picture != nil {
				picture, err := jpeg.Decode(bytes.NewReader(scene.Picture))
				require.NoError(t, err)
				require.Equal(t, image.Rect(0, 0, 640, 360), picture.Bounds())
			}
		}
	}
}

func TestPrivacyOfATopology(t *testing.T) {
	for keys, want := range map[string]dashboard.Privacy{
		"":               {Faces: true},
		"pictures: true": everything,
		"pictures: true\nstages: {temporal: {aggregates_only: 3}}": {},
	} {
		s, err := spec.Parse("t.yaml", []byte("sources: [{url: a.mp4}]\nsinks: [{dir: out}]\n"+keys))
		require.NoError(t, err)
		require.Equal(t, want, PrivacyOf(s), keys)
	}
}

func TestLookoutWorksOnlyForThoseWhoStillWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &post{Lookout: Lookout{Privacy: dashboard.Privacy{Faces: true}}}
		p.frame()
		p.ask(everything)
		time.Sleep(2 * scenePatience)
		p.frame()
		require.Zero(t, p.surveys)

		time.Sleep(sceneGap)
		for range 10 * mostWaiting {
			p.ask(everything)
		}
		p.frame()
		require.Len(t, p.scenes, mostWaiting)
		p.ask(everything)
		p.frame()
		require.Equal(t, 1, p.surveys, "many pages share one look")
		time.Sleep(sceneGap)
		p.frame()
		require.Equal(t, 2, p.surveys)
	})
}
