package detect

import (
	"cmp"
	"slices"

	"mien/codecs"
	"mien/models/face"
)

// These scores of the spotter were chosen on other clips than those that glance_test.go scores.
const (
	// From worthALook, the detector looks at a spot.
	worthALook = 0.4
	// From worthAGuess, the follower tries a spot that the detector has missed.
	worthAGuess = 0.7
	// From plainly, the spotter's word may stand in for the detector's.
	plainly = 0.85
)

// spot returns the places in some parts of a frame at which a face may be, best first. It looks for faces from
// the smallest size in pixels up to the largest at least.
func spot(networks Networks, f *codecs.Frame, parts []codecs.Box, smallest, largest float64) (spots []face.Detection, err error) {
	var all []face.Detection
	for size := smallest; size < largest; size *= face.SpotterRange {
		for _, view := range viewsOf(parts, size/face.Smallest) {
			more, err := networks.Spot(f.Picture, view, worthALook)
			if err != nil {
				return nil, err
			}
			all = append(all, more...)
		}
	}
	// face.Merge would let an eye that passes for a face put out the face around it.
	slices.SortStableFunc(all, func(a, b face.Detection) int { return cmp.Compare(b.Score, a.Score) })
	for _, place := range all {
		repeats := func(better face.Detection) bool { return better.Box.IoU(place.Box) > 0.4 }
		if inside(place.Box, f) && !slices.ContainsFunc(spots, repeats) {
			spots = append(spots, place)
		}
	}
	return spots, nil
}

// guessAt stands in for the detector where only the spotter sees a face. The detector misses many a face that is upside
// down, or cropped to the brow and the chin. A guess scores so low that the follower must vouch for it, and unless the
// spot is plain, must see its eyes and mouth too.
func guessAt(place face.Detection) face.Detection {
	if place.Score >= plainly {
		return face.Detection{Box: place.Box, Score: likely}
	}
	return face.Detection{Box: place.Box, Score: likely / 2}
}

// isGuess reports whether a detection lacks the eyes that the detector gives.
func isGuess(d face.Detection) bool { return d.Eyes[0] == d.Eyes[1] }

// guess returns the faces from the smallest size in pixels up that the spotter sees, for a frame in which the detector
// is sure of none.
func guess(networks Networks, f *codecs.Frame, smallest float64) (guesses []face.Detection, err error) {
	spots, err := spot(networks, f, []codecs.Box{whole(f)}, smallest, longSide(f))
	for _, place := range spots {
		if place.Score >= worthAGuess {
			guesses = append(guesses, guessAt(place))
		}
	}
	return guesses, err
}

// plainlyAt reports whether the spotter plainly sees a face at a box, which is turned by an angle.
func plainlyAt(networks Networks, p *codecs.Picture, box codecs.Box, angle float64) (bool, error) {
	spots, err := networks.Spot(p, viewAround(box, angle, lookSize), plainly)
	return slices.ContainsFunc(spots, func(d face.Detection) bool { return d.Box.IoU(box) > 0.5 }), err
}

// lookIfSpotted is look where a face is unlikely. The spotter goes first, and mostly spares the detector its run,
// which takes five times as long.
func lookIfSpotted(networks Networks, p *codecs.Picture, box codecs.Box, angle float64) (*face.Detection, error) {
	spots, err := networks.Spot(p, viewAround(box, angle, lookSize), worthALook)
	if len(spots) == 0 {
		return nil, err
	}
	return look(networks, p, box, angle)
}
