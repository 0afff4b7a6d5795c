package spotter

import (
	"fmt"
	"slices"

	"mien/codecs"
	"mien/models/face"
	"mien/models/imaging"
)

// Examine says how many of the faces in some lessons a spotter points at, and how often it points at none. The
// lessons are the same on every call.
func (c *Course) Examine(served *face.Spotter) (string, error) {
	const lessons, least = 500, 0.2
	var faces, found, spots int
	for seed := range uint64(lessons) {
		lesson, err := c.Lesson(seed)
		if err != nil {
			return "", err
		}
		whole := face.View{ToFrame: codecs.Shift(0, 0), Width: Size, Height: Size}
		spotted, err := served.Spot(imaging.PictureOf(lesson.Scene), whole, least)
		if err != nil {
			return "", err
		}
		spots += len(spotted)
		faces += len(lesson.Faces)
		for _, box := range lesson.Faces {
			if slices.ContainsFunc(spotted, func(d face.Detection) bool { return d.Box.IoU(box) > 0.3 }) {
				found++
			}
		}
	}
	return fmt.Sprintf("finds %.1f%% of %d faces, with %.2f false spots in a scene",
		100*float64(found)/float64(faces), faces, float64(spots-found)/lessons), nil
}
