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
	// fit is nil where the mesh does not fit. Otherwise region is where to try it next.
	fit    *face.Sight
	region face.Region
	// colours are known where the mesh fits, and view if the face is clear and had to be signed.
	colours colours
	view    *appearance
	// from is the track that was followed to it, if any.
	from *track
	// crowded is set if another face is so near that it may show in this one's crop.
	crowded bool
}

// vouches reports whether the mesh fits so well that it shows a face.
func (s *sighting) vouches() bool { return s.fit != nil && s.fit.Score >= fitsWell }

// wholeFace reports whether the mesh's eyes and mouth can all be seen.
func (s *sighting) wholeFace() bool { return min(s.fit.Eyes, s.fit.Mouth) >= face.Seen }

// vouchesWhole reports whether the mesh vouches for a face of which nothing is hidden.
func (s *sighting) vouchesWhole() bool { return s.vouches() && s.wholeFace() }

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
		return &sighting{box: fit.Box(), score: fit.Score, fit: &fit, region: next, colours: coloursOf(p, fit.Mesh)}, nil
	}
}

// examine returns a detected face with its mesh, or with its box alone if the mesh does not fit it.
func examine(networks Networks, p *codecs.Picture, d face.Detection) (*sighting, error) {
	return examineAt(networks, p, d, d.Region().Angle)
}

// examineAt is examine for a face that is taken to be turned by an angle, whatever its eyes say.
func examineAt(networks Networks, p *codecs.Picture, d face.Detection, angle float64) (*sighting, error) {
	region := d.Region()
	region.Angle = angle
	s, err := fitMesh(networks, p, region, 2)
	if s == nil || s.box.IoU(d.Box) < 0.3 {
		s = &sighting{box: d.Box, score: d.Score}
	}
	return s, err
}

// examineTurned returns a detected face with its mesh if it lies on its side or upside down, or else nil.
// The detector finds many such faces, but takes them for upright ones.
func examineTurned(networks Networks, p *codecs.Picture, d face.Detection) (best *sighting, err error) {
	for _, angle := range []float64{math.Pi / 2, math.Pi, -math.Pi / 2} {
		again, err := lookIfSpotted(networks, p, d.Box, angle)
		if err != nil {
			return nil, err
		} else if again == nil || again.Score < sure {
			continue
		}
		s, err := examine(networks, p, *again)
		if err != nil {
			return nil, err
		}
		if s.vouchesWhole() && (best == nil || s.score > best.score) {
			best = s
		}
	}
	return best, nil
}

// examineLeaning returns a guessed face with its mesh if it leans halfway to its side, or else nil. A guess has no
// eyes, which would tell the angle.
func examineLeaning(networks Networks, p *codecs.Picture, d face.Detection) (*sighting, error) {
	for _, angle := range []float64{math.Pi / 4, -math.Pi / 4} {
		s, err := examineAt(networks, p, d, angle)
		if err != nil {
			return nil, err
		} else if s.vouchesWhole() {
			return s, nil
		}
	}
	return nil, nil
}

// verify examines what a search found. It returns nil unless the two networks agree that it is a face, or the
// detector is beyond doubt on a closer look.
func verify(networks Networks, p *codecs.Picture, d face.Detection) (*sighting, error) {
	s, err := examine(networks, p, d)
	if err != nil {
		return nil, err
	}
	// The less sure the detector is, the more the follower must see.
	agreed := d.Score >= sure && s.fit != nil && s.fit.Score >= beyondDoubt
	agreed = agreed || s.vouches() && (d.Score >= likely || s.wholeFace())
	if agreed && s.wholeFace() {
		return s, nil
	}
	// A face that is upside down can pass for an upright one with a covered mouth.
	turned, err := examineTurned(networks, p, d)
	if turned == nil && err == nil && isGuess(d) {
		turned, err = examineLeaning(networks, p, d)
	}
	switch {
	case turned != nil || err != nil:
		return turned, err
	case agreed:
		return s, nil
	case d.Score < sure:
		return nil, nil
	}
	again, err := look(networks, p, d.Box, 0)
	if again == nil || max(d.Score, again.Score) < beyondDoubt {
		return nil, err
	}
	return s, nil
}

// followMesh fits the mesh of the frame before where the face should be by now, or else where it was. It
// returns nil if neither fits.
func followMesh(networks Networks, p *codecs.Picture, last *sighting, expected codecs.Point) (*sighting, error) {
	// A smaller move is mostly noise, which would make a still face's crop tremble.
	const slight = 0.03
	if move := expected.Distance(last.box.Centre()); move > slight*last.region.Side {
		ahead := last.region
		ahead.Centre.X += expected.X - last.box.Centre().X
		ahead.Centre.Y += expected.Y - last.box.Centre().Y
		if s, err := fitMesh(networks, p, ahead, 1); s != nil || err != nil {
			return s, err
		}
	}
	return fitMesh(networks, p, last.region, 1)
}

// examineAgain is examine for a face that was last seen at an angle.
func examineAgain(networks Networks, p *codecs.Picture, d face.Detection, angle float64) (*sighting, error) {
	s, err := examine(networks, p, d)
	if s.fit == nil && math.Cos(angle) < math.Cos(math.Pi/4) { // It is still not upright.
		s.region.Angle = angle
	}
	return s, err
}

// viewAround returns a view of size pixels around a box, which is turned by an angle.
func viewAround(box codecs.Box, angle float64, size int) face.View {
	around := face.Region{Centre: box.Centre(), Side: sideOf(box) * float64(size) / lookFace, Angle: angle}
	return around.Snapped().View(size)
}

// lookAround runs the detector on such a view.
func lookAround(networks Networks, p *codecs.Picture, box codecs.Box, angle float64, size int) ([]face.Detection, error) {
	return networks.Detect(p, viewAround(box, angle, size))
}

// isAt reports whether a detection is of a face that is known to be about at a box.
func isAt(d face.Detection, box codecs.Box) bool { return d.Score >= likely && d.Box.IoU(box) > 0.2 }

// look returns the face at a box, or nil.
func look(networks Networks, p *codecs.Picture, box codecs.Box, angle float64) (*face.Detection, error) {
	found, err := lookAround(networks, p, box, angle, lookSize)
	for _, d := range found {
		if isAt(d, box) {
			return &d, nil
		}
	}
	return nil, err
}
