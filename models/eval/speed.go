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
	// patience cuts the runs short for a large model.
	const patience = 3 * time.Second
	var crops []expression.Crop
	if model.Imported != nil {
		view := model.Imported.View
		crops = append(crops, expression.Crop{View: view, Pixels: imaging.Static(view.Size, view.Channels()*view.Size).Pix})
	}
	began := time.Now()
	for i := range times {
		if i > 0 && time.Since(began) > patience {
			times = times[:i]
			break
		}
		start := time.Now()
		if _, err := model.Read(face, crops...); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}
