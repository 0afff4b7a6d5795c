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
	passRatio             = farPass / float64(nearPass)
	// A pass that is larger than a tile is made in tiles, which overlap by a face of the largest size
	// that the next smaller pass could miss.
	tile, overlap = 640, 96
)

func isSure(d face.Detection) bool { return d.Score >= sure }

func longSide(f *codecs.Frame) float64 { return float64(max(f.Width, f.Height)) }

// nearSmallest returns the side of the smallest face that the near pass finds.
func nearSmallest(f *codecs.Frame) float64 { return longSide(f) * face.Smallest / nearPass }

// holdsLarge reports whether a face that needs the near pass has room in a part of a frame. In a smaller
// part, the far pass finds any face that fits.
func holdsLarge(part codecs.Box, f *codecs.Frame) bool { return max(part.W, part.H) > 0.2*longSide(f) }

// mayBeFilled reports whether one of some parts is so wide that a face which fills the frame may be in it.
func mayBeFilled(parts []codecs.Box, f *codecs.Frame) bool {
	return slices.ContainsFunc(parts, func(part codecs.Box) bool { return max(part.W, part.H) > longSide(f)/2 })
}

// search has the detector read some parts of a frame. It returns the faces from the smallest size in pixels up,
// best first.
func search(networks Networks, f *codecs.Frame, parts []codecs.Box, smallest float64) ([]face.Detection, error) {
	small, err := searchSmall(networks, f, parts, smallest)
	if err != nil {
		return nil, err
	}
	large, err := searchLarge(networks, f, parts, smallest)
	found := slices.Concat(small, large)
	if err != nil || slices.ContainsFunc(found, isSure) || !mayBeFilled(parts, f) {
		return face.Merge(found), err
	}
	middling, err := detectIn(networks, f, views(whole(f), longSide(f)/middlePass), nearSmallest(f))
	if err != nil {
		return nil, err
	}
	filling, err := searchClose(networks, f)
	if err != nil {
		return nil, err
	}
	guesses, err := guess(networks, f, smallest)
	return append(face.Merge(slices.Concat(found, middling, filling)), guesses...), err
}

// searchSmall makes the passes that are finer than the near pass, which cost the most, over some parts of a frame.
func searchSmall(networks Networks, f *codecs.Frame, parts []codecs.Box, smallest float64) (found []face.Detection, err error) {
	least := 0.0
	for pass := finestPass(f, smallest); pass > nearPass; pass /= passRatio {
		zoom := longSide(f) / pass
		more, err := detectIn(networks, f, viewsOf(parts, zoom), least)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
		// A face that is tiny in a later pass is placed badly, and is left to this one.
		least = face.Smallest * zoom * passRatio
	}
	return found, nil
}

// finestPass returns the pass that finds faces from the smallest size in pixels.
func finestPass(f *codecs.Frame, smallest float64) float64 {
	return math.Round(longSide(f) * face.Smallest / smallest)
}

// searchLarge makes the near pass over the whole frame, if a large face has room in one of some parts.
func searchLarge(networks Networks, f *codecs.Frame, parts []codecs.Box, smallest float64) ([]face.Detection, error) {
	if !slices.ContainsFunc(parts, func(part codecs.Box) bool { return holdsLarge(part, f) }) {
		return nil, nil
	}
	least := 0.0
	if finestPass(f, smallest) > nearPass {
		least = nearSmallest(f)
	}
	return detectIn(networks, f, views(whole(f), longSide(f)/nearPass), least)
}

// searchClose makes the close pass.
func searchClose(networks Networks, f *codecs.Frame) ([]face.Detection, error) {
	return detectIn(networks, f, []face.View{closeView(f, 0)}, longSide(f)/3)
}

// closeView returns the view of the close pass, in which a face that is turned clockwise by angle stands upright.
func closeView(f *codecs.Frame, angle float64) face.View {
	return face.Region{Centre: whole(f).Centre(), Side: 1.5 * longSide(f), Angle: angle}.View(closePass)
}

// detectIn returns the faces in some views whose side is at least so many pixels.
func detectIn(networks Networks, f *codecs.Frame, views []face.View, least float64) (found []face.Detection, err error) {
	for _, view := range views {
		more, err := networks.Detect(f.Picture, view)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(more, func(d face.Detection) bool { return d.Box.W < least })...)
	}
	return found, nil
}

// viewsOf returns the views of each of some parts.
func viewsOf(parts []codecs.Box, zoom float64) (all []face.View) {
	for _, part := range parts {
		all = append(all, views(part, zoom)...)
	}
	return all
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
