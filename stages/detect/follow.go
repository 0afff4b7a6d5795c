package detect

import (
	"math"

	"mien/codecs"
	"mien/models/face"
)

const (
	// A detection is a face by itself from a score of sure, and from likely if a face was just there.
	// Any weaker one counts if the mesh agrees.
	sure, likely = 0.5, 0.3
	// fits is the score from which the mesh counts.
	fits = 0.5
	// A mesh that comes out further than maxDrift from its region is fitted again, from where it came out.
	maxDrift = 0.06
	// The detector follows a face in a view of lookSize pixels, in which the face spans lookFace.
	lookSize, lookFace = 64, 24
)

// sighting is a face in one frame.
type sighting struct {
	box   codecs.Box
	score float32
	// fit is nil where the mesh does not fit. Otherwise region is where to try it next.
	fit    *face.Fit
	region face.Region
}

// fitMesh fits the mesh from a region, at least passes times. It returns nil if the mesh does not fit.
func fitMesh(networks Networks, p *codecs.Picture, region face.Region, passes int) (*sighting, error) {
	const maxPasses = 3
	for pass := 1; ; pass++ {
		fit, err := networks.Fit(p, region)
		if err != nil || fit.Score < fits {
			return nil, err
		}
		next := fit.Region()
		if pass == maxPasses || pass >= passes && region.Drift(next) < maxDrift {
			return &sighting{box: fit.Box(), score: fit.Score, fit: &fit, region: next}, nil
		}
		region = next
	}
}

// examine returns a detected face with its mesh, or with its box alone if the mesh does not fit it.
func examine(networks Networks, p *codecs.Picture, d face.Detection) (*sighting, error) {
	s, err := fitMesh(networks, p, d.Region(), 2)
	if s == nil || s.box.IoU(d.Box) < 0.3 {
		s = &sighting{box: d.Box, score: d.Score}
	}
	return s, err
}

// verify examines what a search found. It returns nil unless the mesh agrees that it is a face, or
// the detector is sure and sees it again on a closer look.
func verify(networks Networks, p *codecs.Picture, d face.Detection) (*sighting, error) {
	s, err := examine(networks, p, d)
	if err != nil || s.fit != nil {
		return s, err
	} else if d.Score < sure {
		return nil, nil
	}
	if again, err := look(networks, p, s); again == nil {
		return nil, err
	}
	return s, nil
}

// follow finds a face again near where it was last seen: by its mesh if that was in the frame before,
// or else with the detector. It returns nil if the face is not there.
func follow(networks Networks, p *codecs.Picture, last *sighting, fresh bool) (*sighting, error) {
	if last.fit != nil && fresh {
		if s, err := fitMesh(networks, p, last.region, 1); s != nil || err != nil {
			return s, err
		}
	}
	d, err := look(networks, p, last)
	if d == nil {
		return nil, err
	}
	return examine(networks, p, *d)
}

// look runs the detector on the surroundings of a sighting, and returns the face at its place, or nil.
func look(networks Networks, p *codecs.Picture, s *sighting) (*face.Detection, error) {
	around := face.Region{Centre: s.box.Centre(), Side: math.Sqrt(s.box.Area()) * lookSize / lookFace, Angle: s.region.Angle}
	found, err := networks.Detect(p, around.View(lookSize))
	for _, d := range found {
		if d.Score >= likely && d.Box.IoU(s.box) > 0.2 {
			return &d, nil
		}
	}
	return nil, err
}
