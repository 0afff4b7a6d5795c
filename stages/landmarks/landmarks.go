// Package landmarks is the stage that reads each mesh: 68 landmarks, the head's pose and position,
// action units, and gaze.
package landmarks

import (
	"mien/codecs"
	"mien/models/face"
)

// Stage is safe for concurrent use.
type Stage struct {
	// Iris is nil unless gaze is wanted.
	Iris *face.Iris
}

// Process replaces each face's mesh with what it tells.
func (s Stage) Process(frames []*codecs.Frame) {
	for i, frame := range frames {
		lens := face.LensOf(frame)
		codecs.EachFace(frames[i:i+1], func(f *codecs.Face) (err error) {
			if f.Mesh.Floats == nil {
				return nil
			}
			head := face.NewHead(f.Mesh)
			f.Landmarks, f.Pose, f.Position, f.Units = face.Landmarks(f.Mesh), new(head.Pose()), head.Position(lens), head.ActionUnits()
			if f.Mesh = (codecs.Mesh{}); s.Iris != nil && f.Patch != nil {
				f.Gaze, err = s.Iris.Gaze(head, f.Patch, lens)
			}
			return err
		})
	}
}
