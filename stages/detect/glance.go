package detect

import (
	"slices"

	"mien/codecs"
	"mien/models/face"
)

// glance is search at a fraction of the cost, which misses some small profiles. The near pass finds the large faces. The
// spotter reads the parts for small ones, and the detector looks only where the spotter points.
func glance(networks Networks, f *codecs.Frame, parts []codecs.Box, smallest float64) ([]face.Detection, error) {
	large, doubts, err := glanceNear(networks, f, parts)
	if err != nil {
		return nil, err
	}
	spots, err := spot(networks, f, parts, smallest, nearSmallest(f))
	if err != nil {
		return nil, err
	}
	spots = without(slices.Concat(doubts, spots), large)
	var small []face.Detection
	if len(spots) <= affordableLooks(parts, smallest) {
		small, err = lookAtEach(networks, f.Picture, spots)
	} else { // as in a crowd
		small, err = searchSmall(networks, f, parts, smallest)
	}
	found := slices.Concat(small, large)
	if err != nil || slices.ContainsFunc(found, isSure) || !mayBeFilled(parts, f) {
		return face.Merge(found), err
	}
	filling, err := searchClose(networks, f)
	return face.Merge(slices.Concat(found, filling)), err
}

// glanceNear makes the near pass over the parts in which a large face has room. It returns the large faces, and
// the places that are in doubt, since the face is too small for that pass or its score is low.
func glanceNear(networks Networks, f *codecs.Frame, parts []codecs.Box) (large, doubts []face.Detection, err error) {
	wide := slices.DeleteFunc(slices.Clone(parts), func(part codecs.Box) bool { return !holdsLarge(part, f) })
	found, err := detectIn(networks, f, viewsOf(wide, longSide(f)/nearPass), 0)
	for _, d := range found {
		isLarge := d.Box.W >= nearSmallest(f)
		if isLarge {
			large = append(large, d)
		}
		if !isLarge || !isSure(d) {
			doubts = append(doubts, d)
		}
	}
	return large, doubts, err
}

// lookAtEach returns the faces at some spots.
func lookAtEach(networks Networks, p *codecs.Picture, spots []face.Detection) (found []face.Detection, err error) {
	for len(spots) > 0 {
		there, err := lookAt(networks, p, spots[0])
		if err != nil {
			return nil, err
		}
		found = append(found, there...)
		spots = without(spots[1:], there)
	}
	return found, nil
}

// lookAt returns what the detector finds at a spot, or else a guess if the spotter plainly sees a face there.
func lookAt(networks Networks, p *codecs.Picture, place face.Detection) ([]face.Detection, error) {
	found, err := lookAround(networks, p, place.Box, 0, lookSize)
	// A face at the edge of the view may be cut, and has its own spot.
	found = slices.DeleteFunc(found, func(d face.Detection) bool { return d.Box.IoU(place.Box) <= 0.2 })
	if len(found) == 0 && place.Score >= plainly {
		found = append(found, guessAt(place))
	}
	return found, err
}

// without drops the spots that lie within a face of which the detector is sure.
func without(spots, faces []face.Detection) []face.Detection {
	return slices.DeleteFunc(spots, func(place face.Detection) bool {
		return slices.ContainsFunc(faces, func(d face.Detection) bool {
			return isSure(d) && d.Box.Intersect(place.Box).Area() > 0.6*place.Box.Area()
		})
	})
}

// affordableLooks returns how many looks cost as much as searchSmall over some parts. The detector's time goes by its
// input pixels, and a look counts half as much again for being so small.
func affordableLooks(parts []codecs.Box, smallest float64) int {
	pixels := float64(face.Grain * face.Grain * len(parts)) // Views are rounded up.
	for _, part := range parts {
		pixels += part.Area() * (face.Smallest / smallest) * (face.Smallest / smallest)
	}
	return int(pixels / (1.5 * lookSize * lookSize))
}
