package detect

import (
	"math"

	"mien/codecs"
	"mien/models/face"
)

// Refit fits the mesh where 68 landmarks say that a face is, and returns that face's own landmarks.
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
	seen, err := fitMesh(networks, f.Picture, region, 2)
	if seen == nil {
		return nil, err
	}
	return face.Landmarks(seen.fit.Mesh), nil
}
