package follower

import (
	"fmt"

	"gonum.org/v1/gonum/stat"

	"mien/codecs"
	"mien/models/face"
	"mien/models/imaging"
)

// Marks say how well a follower does on lessons.
type Marks struct {
	// Error is the mean distance of the landmarks from their labels, in pixels of the crop.
	Error float64
	// Fit, Eyes and Mouth are the shares of lessons in which each is on the right side of a half.
	Fit, Eyes, Mouth float64
}

func (m Marks) String() string {
	return fmt.Sprintf("landmarks off by %.3f pixels; right on fit %.1f%%, eyes %.1f%%, mouth %.1f%%",
		m.Error, 100*m.Fit, 100*m.Eyes, 100*m.Mouth)
}

// Len returns the number of faces.
func (c *Course) Len() int { return len(c.faces) }

// Examine marks a follower on two lessons for each face, the same on every call.
func (c *Course) Examine(served *face.Follower) (Marks, error) {
	whole := face.Region{Centre: codecs.Point{X: side / 2, Y: side / 2}, Side: 1}
	whole.Side /= whole.FollowerView().Zoom()
	var errors, fit, eyes, mouth []float64
	for seed := range uint64(2 * c.Len()) {
		lesson, err := c.Lesson(seed)
		if err != nil {
			return Marks{}, err
		}
		sight, err := served.Fit(imaging.PictureOf(lesson.Crop), whole)
		if err != nil {
			return Marks{}, err
		}
		fit = append(fit, agrees(sight.Score, lesson.Target[face.FitLogit]))
		if lesson.Target[face.FitLogit] > 0 {
			errors = append(errors, Distance(sight.Mesh.Floats, lesson.Target))
			eyes = append(eyes, agrees(sight.Eyes, lesson.Target[face.EyesLogit]))
			mouth = append(mouth, agrees(sight.Mouth, lesson.Target[face.MouthLogit]))
		}
	}
	return Marks{
		Error: stat.Mean(errors, nil), Fit: stat.Mean(fit, nil), Eyes: stat.Mean(eyes, nil), Mouth: stat.Mean(mouth, nil),
	}, nil
}

// agrees is 1 if two probabilities are on the same side of a half, and else 0.
func agrees(a, b float32) float64 {
	if (a > 0.5) == (b > 0.5) {
		return 1
	}
	return 0
}
