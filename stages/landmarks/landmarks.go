// Package landmarks is the stage that reads each mesh: 68 landmarks, the head's pose and position,
// action units, and gaze.
package landmarks

import (
	"mien/codecs"
	"mien/models/face"
	"mien/stages"
)

// Declaration declares the stage.
var Declaration = stages.Pooled("landmarks", open)

// Settings are the stage's keys.
type Settings struct {
	stages.Pool
	Gaze bool `yaml:"gaze" default:"false" rows:"true" doc:"Also runs the iris model, for gaze_yaw and gaze_pitch."`
}

// Plan asks for the surroundings of each face, in which the eyes have more pixels, if gaze is wanted.
func (s *Settings) Plan(plan *stages.Plan) error {
	if s.Gaze {
		plan.Cuts = append(plan.Cuts, cutSurroundings)
	}
	return nil
}

func cutSurroundings(picture *codecs.Picture, f *codecs.Face) (err error) {
	const size = 192
	f.Surroundings, err = face.Fit{Mesh: f.Mesh}.Region().Snapped().Patch(picture, size)
	return err
}

type stage struct {
	// iris is nil unless gaze is wanted.
	iris *face.Iris
}

func open(settings *Settings, _ stages.Plan) (stages.Stage, error) {
	if !settings.Gaze {
		return stage{}, nil
	}
	iris, err := face.OpenIris()
	return stage{iris}, err
}

// Process replaces each face's mesh with what the mesh tells.
func (s stage) Process(frames []*codecs.Frame) []*codecs.Frame {
	for i, frame := range frames {
		lens := face.LensOf(frame)
		codecs.EachFace(frames[i:i+1], func(f *codecs.Face) error { return s.read(f, lens) })
	}
	return frames
}

func (s stage) read(f *codecs.Face, lens face.Lens) (err error) {
	if f.Mesh.Floats == nil {
		return nil
	}
	head := face.NewHead(f.Mesh)
	f.Landmarks = face.Landmarks(f.Mesh)
	f.Pose = new(head.Pose())
	f.Position = head.Position(lens)
	f.Mesh = codecs.Mesh{}
	if s.iris != nil && f.Surroundings != nil && f.Eyes >= face.Seen {
		f.Gaze, err = s.iris.Gaze(head, f.Surroundings, lens)
	}
	f.Surroundings = nil
	return err
}

func (s stage) Close() {
	if s.iris != nil {
		s.iris.Close()
	}
}
