// Package scene makes the footage of simulated cameras: drawn faces, or a user's own clip.
package scene

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"mien/codecs"
	"mien/codecs/video"
	"mien/sinks/annotate"
	"mien/stages/decode"
)

// MaxFaces is the most faces that are drawn. More would be too small for the default search.
const MaxFaces = 50

// The codecs.
const (
	H264 = "h264"
	H265 = "h265"
)

// longest is the most of a clip that is shown, and the longest time between key frames.
const longest = 20 * time.Second

// Scene is what a camera sends.
type Scene struct {
	Width, Height, FPS int
	// Faces are drawn, unless Clip names a video to show instead.
	Faces int
	Clip  string
	Codec string
	// KeyFrames is the time from one key frame to the next.
	KeyFrames time.Duration
	// BitRate is in Mbit/s. 0 stands for 0.15 bits a pixel, which is 2 Mbit/s at 720p and 15 frames a second.
	BitRate float64
}

// String names the encoding only where it is not the usual one.
func (s Scene) String() string {
	text := fmt.Sprintf("%d×%d at %d frames/s", s.Width, s.Height, s.FPS)
	if s.Codec == H265 {
		text += ", H.265"
	}
	if s.KeyFrames != time.Second {
		text += fmt.Sprint(", key frames every ", s.KeyFrames)
	}
	if s.BitRate > 0 {
		text += fmt.Sprintf(", %g Mbit/s", s.BitRate)
	}
	return text + ", " + cmp.Or(s.Clip, fmt.Sprint("drawn faces: ", s.Faces))
}

// Check refuses a scene that cannot be made.
func (s Scene) Check() error {
	switch {
	case min(s.Width, s.Height) < 120 || max(s.Width, s.Height) > 4096 || s.Width%2+s.Height%2 > 0:
		return errors.New("a camera has even sides of 120 to 4096 pixels")
	case s.FPS < 1 || s.FPS > 120:
		return errors.New("a camera sends 1 to 120 frames a second")
	case s.Faces < 0 || s.Faces > MaxFaces:
		return fmt.Errorf("a camera shows 0 to %d drawn faces", MaxFaces)
	case s.Codec != H264 && s.Codec != H265:
		return fmt.Errorf("a camera's codec is %s or %s", H264, H265)
	case s.KeyFrames <= 0 || s.KeyFrames > longest:
		return fmt.Errorf("a camera's key frames are more than 0s and at most %s apart", longest)
	case s.BitRate != 0 && !(s.BitRate >= 0.01 && s.BitRate <= 100):
		return errors.New("a camera's bit rate is from 0.01 to 100 Mbit/s")
	}
	return nil
}

// keyEvery returns the frames from one key frame to the next.
func (s Scene) keyEvery() int { return max(1, int(math.Round(s.KeyFrames.Seconds()*float64(s.FPS)))) }

// Write encodes the scene as a raw stream that can be looped: 4 s or more of drawn faces, or up to 20 s of the clip.
func (s Scene) Write(ctx context.Context, path string) error {
	const bitsPerPixel = 0.15
	bits := cmp.Or(1e6*s.BitRate, bitsPerPixel*float64(s.Width*s.Height*s.FPS))
	style := video.LikeACamera(s.Codec == H265, s.FPS, int(bits), s.keyEvery())
	encoder, err := video.NewEncoder(path, style, s.Width, s.Height)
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
	// The loop ends where a key frame is due.
	frames := (seconds*s.FPS + s.keyEvery() - 1) / s.keyEvery() * s.keyEvery()
	for frame := range frames {
		turn := 2 * math.Pi * float64(frame) / float64(frames)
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
	file, err := decode.OpenFile(ctx, s.Clip, decode.Selection{FPS: float64(s.FPS), Until: longest.Seconds()}, 1)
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
