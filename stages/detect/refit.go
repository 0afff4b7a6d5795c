package detect

import (
	"math"

	"mien/codecs"
	"mien/models/face"
)

// Refit fits Google's mesh, which format 1 stored, where 68 landmarks say that a face is, and returns that face's own landmarks.
// It returns nil if the mesh fits no face there.
func Refit(networks *face.Networks, f *codecs.Frame, landmarks []float32) ([]float32, error) {
	const leftEyeCorner, rightEyeCorner = 36, 45
	// The mesh's region is this much wider than the landmarks, which leave out the forehead.
	const room = 1.7
	points := make([]codecs.Point, len(landmarks)/2)
	for i := range points {
		points[i] = codecs.Point{X: float64(landmarks[2*i]), Y: float64(landmarks[2*i+1])}
	}
	left, right := points[leftEyeCorner], points[rightEyeCorner]
	bounds := codecs.Bounds(points...)
	region := face.Region{
		Centre: bounds.Centre(),
		Side:   room * max(bounds.W, bounds.H),
		Angle:  math.Atan2(right.Y-left.Y, right.X-left.X),
	}
	var fit face.Fit
	for range 2 {
		var err error
		if fit, err = networks.Fit(f.Picture, region); err != nil || fit.Score < fits {
			return nil, err
		}
		region = fit.Region()
	}
	return face.Landmarks(fit.Mesh), nil
}
