// Package scene makes the footage of simulated cameras: drawn faces, or a user's own clip.
package scene

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"mien/codecs"
	"mien/codecs/video"
	"mien/sinks/annotate"
	"mien/stages/decode"
)

// MaxFaces is the most faces that are drawn. More would be too small for the default search.
const MaxFaces = 50

// Scene is what a camera sends.
type Scene struct {
	Width, Height, FPS int
	// Faces are drawn, unless Clip names a video to show instead.
	Faces int
	Clip  string
}

func (s Scene) String() string {
	return fmt.Sprintf("%d×%d at %d frames/s, %s", s.Width, s.Height, s.FPS, cmp.Or(s.Clip, fmt.Sprint("drawn faces: ", s.Faces)))
}

// Check refuses a scene that cannot be made.
func (s Scene) Check() error {
	if min(s.Width, s.Height) < 120 || max(s.Width, s.Height) > 4096 || s.Width%2+s.Height%2 > 0 || s.FPS < 1 || s.FPS > 120 || s.Faces < 0 || s.Faces > MaxFaces {
		return fmt.Errorf("a camera has even sides of 120 to 4096 pixels, 1 to 120 frames a second, and 0 to %d faces", MaxFaces)
	}
	return nil
}

// Write encodes the scene as a raw H.264 stream that can be looped: 4 s of drawn faces, or up to 20 s
// of the clip. It has about 2 Mbit/s at 720p and 15 frames a second.
func (s Scene) Write(ctx context.Context, path string) error {
	const bitsPerPixel = 0.15
	encoder, err := video.NewEncoder(path, video.LikeACamera(s.FPS, int(bitsPerPixel*float64(s.Width*s.Height*s.FPS))), s.Width, s.Height)
	if err != nil {
		return err
	}
	defer encoder.Close()
	film := s.draw
	if s.Clip != "" {
		film = s.replay
	}
	frames := 0
	err = film(ctx, func(bgr []byte) error {
		frames++
		return cmp.Or(ctx.Err(), encoder.Write(bgr, float64(frames-1)/float64(s.FPS)))
	})
	if err != nil {
		return err
	}
	return encoder.Finish()
}

// draw shows faces that sway, and smile once, before a wall that drifts, with a sensor's noise.
func (s Scene) draw(_ context.Context, show func(bgr []byte) error) error {
	const seconds, drift = 4, 8
	random, stride := rand.New(rand.NewPCG(1, 1)), 3*s.Width
	wall, noise := make([]byte, stride*(s.Height+2*drift+1)), make([]byte, 2*stride*s.Height)
	for i := range wall {
		x, y := float64(i%stride/3)/float64(s.Width), float64(i/stride)/float64(s.Width)
		wall[i] = byte(150 + 25*math.Sin(9*x+float64(i%3)) + 12*math.Sin(160*x+3*math.Sin(40*y))*math.Sin(110*y))
	}
	for i := 0; i < len(noise); i += 3 {
		grain := byte(random.IntN(9))
		noise[i], noise[i+1], noise[i+2] = grain, grain, grain
	}
	columns, side := s.grid()
	picture := make([]byte, stride*s.Height)
	for frame := range seconds * s.FPS {
		turn := 2 * math.Pi * float64(frame) / float64(seconds*s.FPS)
		copy(picture, wall[stride*int(drift*(1+math.Sin(turn))):])
		for i := range s.Faces {
			own, room := turn+float64(i), float64(side)/24
			left := (s.Width-columns*side)/2 + i%columns*side + int(room*(1+math.Sin(own)))
			top := i/columns*side + int(room*(1+math.Cos(own)))
			drawFace(picture[top*stride+3*left:], stride, side-int(2*room)-1, min(max(-2*math.Cos(own), 0), 1))
		}
		for i, grain := range noise[3*random.IntN(len(picture)/3):][:len(picture)] {
			picture[i] += grain
		}
		if err := show(picture); err != nil {
			return err
		}
	}
	return nil
}

// grid returns the columns and the side of the largest squares that give each face one.
func (s Scene) grid() (columns, side int) {
	for n := 1; n <= s.Faces; n++ {
		if fit := min(s.Width/n, s.Height/((s.Faces+n-1)/n), 2*s.Height/3); fit > side {
			columns, side = n, fit
		}
	}
	return columns, side
}

// replay shows the clip at its own speed, fitted into the frame.
func (s Scene) replay(ctx context.Context, show func(bgr []byte) error) error {
	const seconds = 20
	file, err := decode.OpenFile(ctx, s.Clip, decode.Selection{FPS: float64(s.FPS), Until: seconds}, 1)
	if err != nil {
		return fmt.Errorf("%s: %w", s.Clip, err)
	}
	defer file.Close()
	for shown := 0; err == nil; {
		frame, outcome := file.Next()
		if frame == nil && shown == 0 {
			return fmt.Errorf("%s: %s", s.Clip, cmp.Or(outcome.Cause, "interrupted"))
		} else if frame == nil {
			break
		}
		var bgr []byte
		for bgr, err = s.fit(frame); err == nil && float64(shown) <= math.Round(frame.PTS*float64(s.FPS)); shown++ {
			err = show(bgr)
		}
	}
	return errors.Join(err, ctx.Err())
}

func (s Scene) fit(frame *codecs.Frame) ([]byte, error) {
	defer frame.DropPicture()
	zoom := min(float64(s.Width)/float64(frame.Width), float64(s.Height)/float64(frame.Height))
	view, err := annotate.View(frame, codecs.Scaling(zoom, zoom), s.Width, s.Height)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	return view.ToBytes(), nil
}
