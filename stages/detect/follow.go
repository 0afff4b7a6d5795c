package detect

import (
	"math"

	"mien/codecs"
	"mien/models/face"
)

const (
	// The detector is sure of a face from a score of sure, and finds it again from likely if it was just
	// there. With no mesh, a new face needs beyondDoubt: ears and the backs of heads are often sure.
	likely, sure, beyondDoubt = 0.3, 0.5, 0.7
	// A mesh counts from a score of fits, and vouches for a face from fitsWell.
	fits, fitsWell = 0.5, 0.95
	// A mesh that comes out further than maxDrift from its region is fitted again, from where it came out.
	maxDrift = 0.06
	// The detector follows a face in a view of lookSize pixels, in which the face spans lookFace.
	lookSize, lookFace = 64, 24
)

// sighting is a face in one frame.
type sighting struct {
	box   codecs.Box
	score float32
	// fit is nil where the mesh does not fit. Otherwise region is where to try it next, and thumbnail shows that region.
	fit       *face.Sight
	region    face.Region
	thumbnail *thumbnail
}

// vouches reports whether the mesh fits so well that it shows a face.
func (s *sighting) vouches() bool { return s.fit != nil && s.fit.Score >= fitsWell }

// wholeFace reports whether the mesh's eyes and mouth can all be seen.
func (s *sighting) wholeFace() bool { return min(s.fit.Eyes, s.fit.Mouth) >= face.Seen }

// fitMesh fits the mesh from a region, at least passes times. It returns nil if the mesh does not fit.
func fitMesh(networks Networks, p *codecs.Picture, region face.Region, passes int) (*sighting, error) {
	const maxPasses = 3
	// A first pass from the detector's rough region may be unsure, and still lead to the face.
	const promising = 0.1
	for pass := 1; ; pass++ {
		fit, err := networks.Fit(p, region.Snapped())
		if err != nil || fit.Score < promising {
			return nil, err
		}
		next := fit.Region().Snapped()
		if pass < maxPasses && (pass < passes || region.Drift(next) >= maxDrift) {
			region = next
			continue
		}
		if fit.Score < fits {
			return nil, nil
		}
		small, err := thumbnailOf(p, next)
		return &sighting{box: fit.Box(), score: fit.Score, fit: &fit, region: next, thumbnail: small}, err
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

// examineTurned returns a detected face with its mesh if it lies on its side or upside down, or else nil.
// The detector finds many such faces, but takes them for upright ones.
func examineTurned(networks Networks, p *codecs.Picture, d face.Detection) (best *sighting, err error) {
	for _, angle := range []float64{math.Pi / 2, math.Pi, -math.Pi / 2} {
		turned := &sighting{box: d.Box, region: face.Region{Angle: angle}}
		again, err := look(networks, p, turned)
		if err != nil {
			return nil, err
		} else if again == nil || again.Score < sure {
			continue
		}
		s, err := examine(networks, p, *again)
		if err != nil {
			return nil, err
		}
		if s.vouches() && s.wholeFace() && (best == nil || s.score > best.score) {
			best = s
		}
	}
	return best, nil
}

// verify examines what a search found. It returns nil unless the two networks agree that it is a face, or the
// detector is beyond doubt on a closer look.
func verify(networks Networks, p *codecs.Picture, d face.Detection) (*sighting, error) {
	s, err := examine(networks, p, d)
	if err != nil {
		return nil, err
	}
	// The less sure the detector is, the more the follower must see.
	if d.Score >= sure && s.fit != nil || d.Score >= likely && s.vouches() || s.vouches() && s.wholeFace() {
		return s, nil
	}
	turned, err := examineTurned(networks, p, d)
	if turned != nil || err != nil || d.Score < sure {
		return turned, err
	}
	again, err := look(networks, p, &sighting{box: d.Box})
	if again == nil || max(d.Score, again.Score) < beyondDoubt {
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
	s, err := examine(networks, p, *d)
	if s.fit == nil && math.Cos(last.region.Angle) < math.Cos(math.Pi/4) { // It is still not upright.
		s.region.Angle = last.region.Angle
	}
	return s, err
}

// look runs the detector on the surroundings of a sighting, and returns the face at its place, or nil.
func look(networks Networks, p *codecs.Picture, s *sighting) (*face.Detection, error) {
	around := face.Region{Centre: s.box.Centre(), Side: math.Sqrt(s.box.Area()) * lookSize / lookFace, Angle: s.region.Angle}
	found, err := networks.Detect(p, around.Snapped().View(lookSize))
	for _, d := range found {
		if d.Score >= likely && d.Box.IoU(s.box) > 0.2 {
			return &d, nil
		}
	}
	return nil, err
}
