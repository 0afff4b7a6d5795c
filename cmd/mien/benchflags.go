package main

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"mien/bench/scene"
	"mien/topology/spec"
)

var usualScene = scene.Scene{Width: 1280, Height: 720, FPS: 15, Faces: 1, Codec: scene.H264, KeyFrames: time.Second}

// sceneFlags adds the flags that change a scene. What it holds now is their default.
func sceneFlags(flags *pflag.FlagSet, s *scene.Scene) {
	flags.Var(sizeFlag{s}, "size", "the frames' `WIDTHxHEIGHT`")
	flags.IntVar(&s.FPS, "fps", s.FPS, "`N` frames a second")
	flags.IntVar(&s.Faces, "faces", s.Faces, "draw `N` faces")
	flags.StringVar(&s.Codec, "codec", s.Codec, "the `codec`: h264 or h265")
	flags.DurationVar(&s.KeyFrames, "keyframes", s.KeyFrames, "the time from one key frame to the next")
	flags.Float64Var(&s.BitRate, "bitrate", s.BitRate, "the bit rate in `Mbit/s`; by default 0.15 bits a pixel")
}

// cameraFlags adds those of a scene that a camera sends.
func cameraFlags(flags *pflag.FlagSet, s *scene.Scene) {
	sceneFlags(flags, s)
	flags.StringVar(&s.Clip, "clip", s.Clip, "show the first 20 s of this `video`, encoded as a camera would, and not drawn faces")
}

type sizeFlag struct{ *scene.Scene }

func (f sizeFlag) String() string { return fmt.Sprintf("%dx%d", f.Width, f.Height) }
func (sizeFlag) Type() string     { return "size" }

func (f sizeFlag) Set(text string) error {
	if _, err := fmt.Sscanf(text, "%dx%d\n", &f.Width, &f.Height); err != nil {
		return errors.New("it must look like 1280x720")
	}
	return nil
}

// percentFlag is a percentage, with or without its sign.
type percentFlag float64

func (f *percentFlag) String() string { return fmt.Sprintf("%g%%", float64(*f)) }
func (*percentFlag) Type() string     { return "percentage" }

func (f *percentFlag) Set(text string) error {
	value, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if err != nil || !(value >= 0 && value <= 1000) {
		return errors.New("it must be a percentage from 0 to 1000")
	}
	*f = percentFlag(value)
	return nil
}

// scenesOf returns what each camera sends, by its name: the usual scene, changed by each --camera that matches.
func scenesOf(cameras []spec.Source, usual scene.Scene, changes []string) (map[string]scene.Scene, error) {
	scenes := map[string]scene.Scene{}
	for _, camera := range cameras {
		scenes[camera.Name] = usual
	}
	for _, change := range changes {
		parts := strings.Split(change, ",")
		matches := func(camera spec.Source) bool {
			match, _ := path.Match(parts[0], camera.Name) // A bad pattern matches nothing.
			return match || parts[0] == camera.Name
		}
		if !slices.ContainsFunc(cameras, matches) {
			return nil, fmt.Errorf("--camera: no camera's name matches %q", parts[0])
		}
		for _, camera := range cameras {
			if !matches(camera) {
				continue
			}
			changed, err := changedScene(scenes[camera.Name], parts[1:])
			if err != nil {
				return nil, fmt.Errorf("--camera %s: %w", parts[0], err)
			}
			scenes[camera.Name] = changed
		}
	}
	return scenes, nil
}

// changedScene applies settings such as fps=25, whose keys are the names of flags.
func changedScene(s scene.Scene, settings []string) (scene.Scene, error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	cameraFlags(flags, &s)
	for _, text := range settings {
		key, value, _ := strings.Cut(text, "=")
		if flags.Lookup(key) == nil {
			return s, fmt.Errorf("%q is none of size, fps, faces, clip, codec, keyframes and bitrate", key)
		}
		if err := flags.Set(key, value); err != nil {
			return s, err
		}
		if key == "faces" {
			s.Clip = ""
		}
	}
	return s, s.Check()
}
