package detect

import (
	"math"
	"slices"

	"mien/codecs"
	"mien/models/face"
)

// These thresholds of likeness were chosen on the first half of the set that docs/people.md describes.
const (
	// Below unlike, a face is not a track's, although nothing seemed to happen to the track.
	unlike = -5
	// Below doubtful, a view is not learnt, and a second such view ends the track.
	doubtful = -2
	// Below stranger, a face is not that of a hidden track. It must then soon reach confirmed.
	stranger, confirmed = -0.5, 1.5
	// From recognised, a face is that of a person who has left. Each doubling of such people adds perDoubling.
	recognised, perDoubling = 1.9, 0.66
)

// appearance is one clear view of a face.
type appearance struct {
	signature *face.Signature
	colours   colours
	pose      codecs.Pose
	// covered is set if the mouth is.
	covered bool
}

// likeness is the log-odds that two views show one face, by a logistic regression on the same half. Strangers
// who hold their heads alike look alike, and so a turn between the views counts for the match.
func (a appearance) likeness(other appearance) float64 {
	const perSimilarity, perColour, perDegree, bias = 17.3, -4.6, 0.29, -14.6
	const noise, furthest = 0.05, 30 // in colours, and in degrees
	turn := math.Hypot(float64(a.pose.Yaw-other.pose.Yaw), float64(a.pose.Pitch-other.pose.Pitch))
	odds := bias + perSimilarity*a.signature.Similarity(other.signature)
	odds += perColour * math.Log(a.colours.distance(other.colours)+noise)
	odds += perDegree * min(turn, furthest)
	if a.covered || other.covered { // It says less, either way.
		return odds / 2
	}
	return odds
}

// appearanceOf returns nil unless a sighting shows enough of a face, and from the front, to tell whose it is.
func appearanceOf(networks Networks, p *codecs.Picture, s *sighting) (*appearance, error) {
	const smallest, furthestTurn = 24, 45 // pixels and degrees
	if !s.vouches() || s.fit.Eyes < face.Seen || s.crowded || s.box.H < smallest {
		return nil, nil
	}
	pose := face.NewHead(s.fit.Mesh).Pose()
	if math.Hypot(float64(pose.Yaw), float64(pose.Pitch)) > furthestTurn {
		return nil, nil
	}
	signature, err := networks.Sign(p, s.fit.Mesh)
	return &appearance{&signature, s.colours, pose, !s.wholeFace()}, err
}

// mostViews is the size of a full gallery.
const mostViews = 8

// gallery has the most different views of one face, oldest first.
type gallery []appearance

// add takes a view. A full gallery drops the older of the two that are most alike.
func (g *gallery) add(view appearance) {
	views := append(*g, view)
	if len(views) > mostViews {
		older, closest := 0, math.Inf(-1)
		for i, a := range views {
			for _, b := range views[i+1:] {
				if similarity := a.signature.Similarity(b.signature); similarity > closest {
					older, closest = i, similarity
				}
			}
		}
		views = slices.Delete(views, older, older+1)
	}
	*g = views
}

// likeness compares a view with a gallery that is not empty. The best match alone would favour a large gallery.
func (g gallery) likeness(view appearance) float64 {
	const bestShare = 0.65
	best, mean := math.Inf(-1), 0.0
	for _, known := range g {
		likeness := known.likeness(view)
		best = max(best, likeness)
		mean += likeness / float64(len(g))
	}
	return bestShare*best + (1-bestShare)*mean
}
