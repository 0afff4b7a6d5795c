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
	// closePass shows the whole frame with room around it, for a face that fills the frame. It is
	// made only when the others find nothing sure.
	closePass = 96
	passRatio = farPass / float64(nearPass)
	// A pass that is larger than a tile is made in tiles, which overlap by a face of the largest size
	// that the next smaller pass could miss.
	tile, overlap = 640, 96
)

// search looks for faces in the whole frame, from the smallest size in pixels up, and returns them
// best first.
func search(networks Networks, f *codecs.Frame, smallest float64) ([]face.Detection, error) {
	side := float64(max(f.Width, f.Height))
	var all []face.View
	for pass := math.Round(side * face.Smallest / smallest); pass > nearPass; pass /= passRatio {
		all = append(all, views(f, side/pass)...)
	}
	all = append(all, views(f, side/nearPass)...)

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
	if !slices.ContainsFunc(found, func(d face.Detection) bool { return d.Score >= sure }) {
		more, err := networks.Detect(f.Picture, face.Region{Centre: whole(f).Centre(), Side: 1.5 * side}.View(closePass))
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(more, func(d face.Detection) bool { return d.Box.W < side/3 })...)
	}
	return face.Merge(found), nil
}

// views returns the tiles that cover a frame at zoom frame pixels to each input pixel.
func views(f *codecs.Frame, zoom float64) (all []face.View) {
	lefts, width := spans(float64(f.Width) / zoom)
	tops, height := spans(float64(f.Height) / zoom)
	for _, top := range tops {
		for _, left := range lefts {
			all = append(all, face.View{ToFrame: codecs.Shift(left, top).Then(codecs.Scaling(zoom, zoom)), Width: width, Height: height})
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
