package detect

import (
	"math"
	"slices"

	"mien/codecs"
	"mien/models/face"
)

// A search makes passes over the frame at several sizes, named by the input pixels on its long side.
const (
	nearPass, farPass = 128, 448
	// Two more passes are made only when those find nothing sure. The middle pass finds a face of a size at which
	// both are weak. The close pass shows the whole frame with room around it, for a face that fills the frame.
	middlePass, closePass = 192, 96
	// The near pass is made only for a part that is wider than this share of the frame. In a smaller one,
	// the far pass finds any face that fits.
	nearPart  = 0.2
	passRatio = farPass / float64(nearPass)
	// A pass that is larger than a tile is made in tiles, which overlap by a face of the largest size
	// that the next smaller pass could miss.
	tile, overlap = 640, 96
)

// search looks for faces from the smallest size in pixels up, and returns them best first. It looks for
// small faces, which cost the most, only in some parts of the frame.
func search(networks Networks, f *codecs.Frame, parts []codecs.Box, smallest float64) ([]face.Detection, error) {
	side := float64(max(f.Width, f.Height))
	var all []face.View
	for pass := math.Round(side * face.Smallest / smallest); pass > nearPass; pass /= passRatio {
		for _, part := range parts {
			all = append(all, views(part, side/pass)...)
		}
	}
	widest := 0.0
	for _, part := range parts {
		widest = max(widest, part.W, part.H)
	}
	if len(all) == 0 || widest > nearPart*side {
		all = append(all, views(whole(f), side/nearPass)...)
	}

	var found []face.Detection
	for _, view := range all {
		more, err := networks.Detect(f.Picture, view)
		if err != nil {
			return nil, err
		}
		// A face that is tiny in this pass is placed badly, and is left to a finer one if there is one.
		zoom := view.ToFrame.Zoom()
		for _, d := range more {
			if d.Box.W >= face.Smallest*zoom || zoom == all[0].ToFrame.Zoom() {
				found = append(found, d)
			}
		}
	}
	isSure := func(d face.Detection) bool { return d.Score >= sure }
	if widest > side/2 && !slices.ContainsFunc(found, isSure) {
		more, err := searchAgain(networks, f)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return face.Merge(found), nil
}

// searchAgain makes the middle and the close pass, and returns the faces of the sizes that they are for.
func searchAgain(networks Networks, f *codecs.Frame) (found []face.Detection, err error) {
	side := float64(max(f.Width, f.Height))
	for _, pass := range []struct {
		view     face.View
		smallest float64
	}{
		{views(whole(f), side/middlePass)[0], side / 8},
		{face.Region{Centre: whole(f).Centre(), Side: 1.5 * side}.View(closePass), side / 3},
	} {
		more, err := networks.Detect(f.Picture, pass.view)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(more, func(d face.Detection) bool { return d.Box.W < pass.smallest })...)
	}
	return found, nil
}

// views returns the tiles that cover a part of a frame at zoom frame pixels to each input pixel.
func views(part codecs.Box, zoom float64) (all []face.View) {
	lefts, width := spans(part.W / zoom)
	tops, height := spans(part.H / zoom)
	for _, top := range tops {
		for _, left := range lefts {
			toFrame := codecs.Shift(left, top).Then(codecs.Scaling(zoom, zoom)).Then(codecs.Shift(part.X, part.Y))
			all = append(all, face.View{ToFrame: toFrame, Width: width, Height: height})
		}
	}
	return all
}

// spans returns the starts and the size of the tiles along a side of this length, centred on it.
func spans(length float64) (starts []float64, size int) {
	count := max(1, math.Ceil((length-overlap)/(tile-overlap)))
	each := face.Grain * max(1, math.Ceil(((length-overlap)/count+overlap)/face.Grain-1e-9))
	first := (length - count*(each-overlap) - overlap) / 2
	for i := range int(count) {
		starts = append(starts, first+float64(i)*(each-overlap))
	}
	return starts, int(each)
}
