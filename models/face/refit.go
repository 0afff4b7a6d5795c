package face

import (
	"math"

	"mien/codecs"
)

// Refit fits a face where 68 stored landmarks say that one is. It returns the mean distance in pixels between
// those and the face's own landmarks, which is infinite if there is no face. Stored landmarks come from the follower
// or, in format 1, from Google's mesh, and the two differ slightly. So both are fitted, and the nearer one counts.
func (n *Networks) Refit(p *codecs.Picture, landmarks []float32) (float64, error) {
	const fits = 0.5
	stored := make([]codecs.Point, len(landmarks)/2)
	for i := range stored {
		stored[i] = codecs.Point{X: float64(landmarks[2*i]), Y: float64(landmarks[2*i+1])}
	}
	follow := func(p *codecs.Picture, r Region) (Fit, error) {
		sight, err := n.follower.Fit(p, r)
		return sight.Fit, err
	}
	nearest := math.Inf(1)
	for _, fitter := range []func(*codecs.Picture, Region) (Fit, error){n.Fit, follow} {
		fit, err := fitter(p, regionAround(stored))
		if err == nil && fit.Score >= fits {
			fit, err = fitter(p, fit.Region())
		}
		if err != nil {
			return nearest, err
		}
		if fit.Score >= fits {
			nearest = min(nearest, meanDistance(fit.Mesh, stored))
		}
	}
	return nearest, nil
}

// regionAround returns the region of a face with these landmarks.
func regionAround(landmarks []codecs.Point) Region {
	const leftCorner, rightCorner = 36, 45
	// A region is this much wider than the landmarks, which leave out the forehead.
	const room = 1.7
	bounds := codecs.Bounds(landmarks...)
	return Region{bounds.Centre(), room * max(bounds.W, bounds.H), slope(landmarks[leftCorner], landmarks[rightCorner])}
}

func meanDistance(mesh codecs.Mesh, landmarks []codecs.Point) (mean float64) {
	for i, at := range LandmarkIndices() {
		mean += mesh.Point(at).Distance(landmarks[i]) / float64(len(landmarks))
	}
	return mean
}
