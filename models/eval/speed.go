package eval

import (
	"slices"
	"time"

	"mien/models/expression"
	"mien/models/imaging"
)

// Time returns the median time that a model takes to describe and classify one face.
func Time(model *expression.Model) (time.Duration, error) {
	face, times := imaging.Static(model.Size, model.Size), make([]time.Duration, 101)
	for i := range times {
		start := time.Now()
		if _, err := model.Read(face); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}
