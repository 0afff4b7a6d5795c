// Package landmarks is the stage that reads each mesh: 68 landmarks, the head's pose and position,
// action units, and gaze.
package landmarks

import (
	"cmp"
	"math"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/models/expression"
	"mien/models/face"
	"mien/models/inference"
	"mien/stages"
)

// Declaration declares the stage.
var Declaration = stages.Pooled("landmarks", open)

// Settings are the stage's keys.
type Settings struct {
	stages.Pool
	Device inference.Device `yaml:"device" default:"cpu" oneof:"cpu cuda webgpu" doc:"Where the networks for action units and the iris run."`
	Gaze   bool             `yaml:"gaze" default:"false" rows:"true" doc:"Also runs the iris model, for gaze_yaw and gaze_pitch."`
}

// Plan asks for the surroundings of each face, in which the eyes have more pixels, if gaze is wanted.
// Action units are read from the expression model's patch, unless that has another size.
func (s *Settings) Plan(plan *stages.Plan) error {
	if plan.Model.Size != face.UnitsPatch {
		plan.Cuts = append(plan.Cuts, cutRegions)
	}
	if s.Gaze {
		plan.Cuts = append(plan.Cuts, cutSurroundings)
	}
	return nil
}

func cutRegions(picture *codecs.Picture, f *codecs.Face) (err error) {
	f.Regions, err = expression.Align(picture, face.Landmarks(f.Mesh), face.UnitsPatch)
	return err
}

func cutSurroundings(picture *codecs.Picture, f *codecs.Face) (err error) {
	const size = 192
	f.Surroundings, err = face.Fit{Mesh: f.Mesh}.Region().Snapped().Patch(picture, size)
	return err
}

type stage struct {
	units *face.UnitReader
	// iris is nil unless gaze is wanted.
	iris *face.Iris
	// together is set on a GPU, which joins the runs of faces that are read at the same time into a batch.
	together bool
}

func open(settings *Settings, _ stages.Plan) (stages.Stage, error) {
	units, err := face.OpenUnitReader(settings.Device)
	if err != nil {
		return nil, err
	}
	s := stage{units: units, together: settings.Device != inference.CPU}
	if settings.Gaze {
		if s.iris, err = face.OpenIris(settings.Device); err != nil {
			units.Close()
			return nil, err
		}
	}
	return s, nil
}

// Process replaces each face's mesh with what the mesh tells.
func (s stage) Process(frames []*codecs.Frame) []*codecs.Frame {
	readers := make([]errgroup.Group, len(frames))
	for i, frame := range frames {
		lens := face.LensOf(frame)
		if !s.together {
			codecs.EachFace(frames[i:i+1], func(f *codecs.Face) error { return s.read(f, lens) })
			continue
		}
		for j := range frame.Faces {
			readers[i].Go(func() error { return s.read(&frame.Faces[j], lens) })
		}
	}
	for i, frame := range frames {
		if err := readers[i].Wait(); err != nil {
			frame.Fail(err)
		}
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
	if err := s.readUnits(f); err != nil {
		return err
	}
	if s.iris != nil && f.Surroundings != nil && f.Units[codecs.AU45] < codecs.EyesShut { // and so not unknown
		f.Gaze, err = s.iris.Gaze(head, f.Surroundings, lens)
	}
	f.Surroundings = nil
	return err
}

// readUnits gives a face its action units. Those of a covered region are unknown.
func (s stage) readUnits(f *codecs.Face) (err error) {
	patch := cmp.Or(f.Regions, f.Patch, &codecs.Patch{})
	f.Regions = nil
	f.Units, err = s.units.Read(patch.Grey)
	if err != nil {
		return err
	}
	for region, seen := range [len(face.UnitRegions)]float32{f.Eyes, f.Mouth} {
		if seen < face.Seen {
			for _, unit := range face.UnitRegions[region].Units {
				f.Units[unit] = float32(math.NaN())
			}
		}
	}
	return nil
}

func (s stage) Close() {
	s.units.Close()
	if s.iris != nil {
		s.iris.Close()
	}
}
