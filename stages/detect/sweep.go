package detect

import (
	"cmp"
	"math"
	"slices"

	"mien/codecs"
	"mien/models/face"
)

const (
	// sweepRatio is the step from pass to pass. It is small enough for two passes to see most faces.
	sweepRatio = 2.5
	// sweepClosest is the long side, in input pixels, below which no further pass is made.
	sweepClosest = 100
)

// Sweep returns the box of everything in a frame that may be a face, for a caller that must miss none
// and can bear false ones. It searches at every size, upright, sideways and upside down. Small faces
// cost the most, so it looks for tiny ones, and for small ones that are not upright, only if thorough is set.
func Sweep(networks *face.Networks, f *codecs.Frame, thorough bool) ([]codecs.Box, error) {
	var found []face.Detection
	for quarter := range 4 {
		more, err := sweepAt(networks, f, float64(quarter)*math.Pi/2, sweepPasses(f, quarter == 0, thorough))
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	slices.SortStableFunc(found, func(a, b face.Detection) int { return cmp.Compare(b.Score, a.Score) })

	var boxes []codecs.Box
	for _, d := range found {
		mostlyHolds := func(box codecs.Box) bool { return box.Intersect(d.Box).Area() > 0.6*d.Box.Area() }
		if slices.ContainsFunc(boxes, mostlyHolds) || whole(f).Intersect(d.Box).Area() == 0 {
			continue
		}
		believed, err := plausible(networks, f, d)
		if err != nil {
			return nil, err
		}
		if believed {
			boxes = append(boxes, d.Box)
		}
	}
	return boxes, nil
}

// sweepPasses returns the input pixels on the frame's long side in each pass, finest first.
func sweepPasses(f *codecs.Frame, upright, thorough bool) (passes []float64) {
	side := longSide(f)
	// A small frame is enlarged, and a large one is searched at its own size.
	fine := max(side, min(1.6*side, 1280))
	finest := min(2.5*side, 2560)
	if upright && thorough && finest > fine {
		passes = append(passes, finest)
	}
	if upright || thorough {
		passes = append(passes, fine)
	}
	for pass := fine / sweepRatio; pass > sweepClosest; pass /= sweepRatio {
		passes = append(passes, pass)
	}
	return passes
}

// sweepAt looks for faces that are turned clockwise by about angle: in each pass, and then in a view
// of the frame with room around it.
func sweepAt(networks *face.Networks, f *codecs.Frame, angle float64, passes []float64) ([]face.Detection, error) {
	var byPass [][]face.View
	for _, pass := range passes {
		byPass = append(byPass, turnedViews(f, longSide(f)/pass, angle))
	}
	byPass = append(byPass, []face.View{closeView(f, angle)})

	var found []face.Detection
	for i, tiles := range byPass {
		for _, view := range tiles {
			more, err := networks.Detect(f.Picture, view)
			if err != nil {
				return nil, err
			}
			// A face that is tiny in this pass is placed badly, and is left to a finer one if there is one.
			tiny := func(d face.Detection) bool { return i > 0 && d.Box.W < face.Smallest*view.ToFrame.Zoom() }
			found = append(found, slices.DeleteFunc(more, tiny)...)
		}
	}
	return found, nil
}

// turnedViews returns tiles that cover a frame, in which a face that is turned clockwise by angle stands upright.
func turnedViews(f *codecs.Frame, zoom, angle float64) []face.View {
	bounds := codecs.Rotation(-angle).Cover(whole(f))
	toFrame := codecs.Shift(bounds.X, bounds.Y).Then(codecs.Rotation(angle))
	tiles := views(codecs.Box{W: math.Round(bounds.W), H: math.Round(bounds.H)}, zoom)
	for i := range tiles {
		tiles[i].ToFrame = tiles[i].ToFrame.Then(toFrame)
	}
	return tiles
}

// plausible reports whether a detection is sure, or is seen again on a closer look from any side.
func plausible(networks *face.Networks, f *codecs.Frame, d face.Detection) (bool, error) {
	if d.Score >= sure {
		return true, nil
	}
	// Any score will do for a small face. A large one is easier to see, and a false one would hide much.
	least := float32(0)
	if d.Box.W > float64(min(f.Width, f.Height))/5 {
		least = 0.4
	}
	agrees := func(a face.Detection) bool { return a.Score >= least && a.Box.IoU(d.Box) > 0.2 }
	around := face.Region{Centre: d.Box.Centre(), Side: d.Box.W * lookSize / lookFace}
	for eighth := range 8 {
		around.Angle = float64(eighth) * math.Pi / 4
		again, err := networks.Detect(f.Picture, around.View(lookSize))
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(again, agrees) {
			return true, nil
		}
	}
	return false, nil
}
