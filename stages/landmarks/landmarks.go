// Package landmarks is the stage that reads the 68 landmarks and the head's pose off each mesh.
package landmarks

import (
	"mien/codecs"
	"mien/models/face"
)

// Process replaces each face's mesh with its landmarks and pose.
func Process(frames []*codecs.Frame) {
	codecs.EachFace(frames, func(f *codecs.Face) error {
		if f.Mesh.Floats != nil {
			pose := face.HeadPose(f.Mesh)
			f.Landmarks, f.Pose, f.Mesh = face.Landmarks(f.Mesh), &pose, codecs.Mesh{}
		}
		return nil
	})
}
