package eval

import (
	"math/rand/v2"
	"slices"
	"time"

	"mien/codecs"
	"mien/models/expression"
)

// Time returns the median time that a model takes to describe and classify one face.
func Time(model *expression.Model) (time.Duration, error) {
	face, times := codecs.NewPlane(model.Size, model.Size), make([]time.Duration, 101)
	_, _ = rand.NewChaCha8([32]byte{}).Read(face.Pix) // It never fails.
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
