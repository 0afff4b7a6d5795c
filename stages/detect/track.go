package detect

import (
	"math"

	"mien/codecs"
)

// track is one unbroken sight of a face, which may be hidden for codecs.LongestHidden.
type track struct {
	// id is 0 until it is reported, and reported is the pts at which it last was.
	id       int64
	reported float64
	person   *person
	// settles is the pts from which its person can no longer turn out to be someone who was seen before.
	settles float64
	start   float64
	last    *sighting
	motion  motion
	// unrest is how much its colours have lately changed from frame to frame.
	unrest float64
	// visible is set if last is of the latest frame.
	visible bool
	// replaced is set if its place changed suddenly with this frame, as in a cut within one studio.
	replaced bool
	// doubted is set if its face may have become another's since the last view that matched, at the pts signed.
	doubted bool
	signed  float64
	// returned is set from when it is hidden until a view confirms it. If the whole face shows, that must
	// happen by the pts confirmBy.
	returned  bool
	confirmBy float64
}

func newTrack(s *sighting, pts float64) *track {
	return &track{
		person: &person{}, settles: math.Inf(1), start: pts, last: s, motion: motion{box: s.box, pts: pts}, visible: true,
	}
}

// jump returns how far a sighting's colours are from those of the track's face in the frame before, if both are
// known. Those of a face that overlaps another are partly the other's.
func (tr *track) jump(s *sighting) (distance float64, known bool) {
	if !tr.visible || s.crowded || tr.last.crowded || s.colours == nil || tr.last.colours == nil {
		return 0, false
	}
	return s.colours.distance(tr.last.colours), true
}

// continuesTo reports whether a sighting is plainly the face of the frame before.
func (tr *track) continuesTo(s *sighting) bool {
	if s.from != tr || tr.replaced {
		return false
	}
	jump, known := tr.jump(s)
	return known && jump < sameColours
}

// abrupt reports whether a sighting differs from the face of the frame before by more than any movement explains,
// as when the tiles of a video call change places.
func (tr *track) abrupt(s *sighting) bool {
	const mostUnrest = 0.35
	moved := s.box.Centre().Distance(tr.last.box.Centre()) / sideOf(s.box)
	jump, _ := tr.jump(s)
	return tr.replaced || jump > sameColours+min(1.5*tr.unrest, mostUnrest)+moved
}

// oustedBy reports whether a sighting that is not the track's has taken its very place. Its face is then gone,
// and not hidden.
func (tr *track) oustedBy(s *sighting) bool {
	return tr.visible && s.box.IoU(tr.last.box) > 0.5 && tr.abrupt(s)
}

// due reports whether it is time for another view of the face.
func (tr *track) due(pts float64) bool {
	// A young track is signed more often, to be recognised sooner.
	const least, most = 0.15, 0.9
	return tr.doubted || pts-tr.signed >= min(max((tr.signed-tr.start)/2, least), most)
}

// yieldsTo reports whether the track is hidden, and another is in view that has shown no clear face yet.
// To take that one's face would leave it behind as a person of its own.
func (tr *track) yieldsTo(other *track) bool {
	return !tr.visible && other != nil && other.visible && len(other.person.views) == 0
}

// score is about the log-odds that a sighting is the track's face. From the likeness recognised, it
// would be taken for the track's person anywhere.
func (tr *track) score(s *sighting, pts, recognised float64) float64 {
	// A face near the track is likelier its own than a new one, by prior. Each of these adds to that: the track was
	// in view a frame ago, it was followed there, and each unit of likeness above the least.
	const prior, inView, followed, perLikeness = 2, 1.5, 1, 0.7
	if tr.yieldsTo(s.from) {
		return math.Inf(-1)
	}
	score := prior - tr.motion.surprise(s.box, pts)
	if tr.visible {
		score += inView
	}
	if s.from == tr {
		score = max(score, 0) + followed
	}
	if s.view == nil || len(tr.person.views) == 0 {
		if tr.replaced {
			return math.Inf(-1)
		}
		return score
	}
	likeness := tr.person.views.likeness(*s.view)
	if likeness < tr.leastLikeness(s, pts, recognised) {
		return math.Inf(-1)
	}
	return score + perLikeness*max(likeness-doubtful, 0)
}

// leastLikeness returns how alike a sighting must be to carry the track on. The less that has happened to the
// track, the more it takes to break it.
func (tr *track) leastLikeness(s *sighting, pts, recognised float64) float64 {
	switch {
	case tr.abrupt(s) && !s.view.covered:
		return recognised
	case tr.visible && tr.returned && pts > tr.confirmBy && !s.view.covered:
		return confirmed
	case tr.abrupt(s) || (!tr.visible || tr.returned) && !s.view.covered:
		return stranger
	case !tr.visible || s.from != tr || tr.doubted && !s.view.covered:
		return doubtful
	}
	return unlike
}

// trusts reports whether a view is alike enough to be learnt. Someone who comes up from behind a cover shows half a
// face first. If a stranger's half were learnt, the whole face would then match it.
func (tr *track) trusts(view appearance) bool {
	likeness := tr.person.views.likeness(view)
	if tr.returned {
		return likeness >= confirmed
	}
	return likeness >= doubtful
}

// see takes the track's face in a frame. It takes away a view that it does not trust.
func (tr *track) see(s *sighting, f *codecs.Frame) {
	const patience = 0.22 // seconds, in which a face may still be coming out from behind something
	tr.doubted = tr.doubted || !tr.continuesTo(s)
	if !tr.visible {
		tr.returned = len(tr.person.views) > 0
		tr.confirmBy = math.Inf(1)
	}
	if s.view != nil && !s.view.covered {
		tr.confirmBy = min(tr.confirmBy, f.PTS+patience)
	}
	if s.view != nil && len(tr.person.views) > 0 && !tr.trusts(*s.view) {
		tr.doubted = true
		s.view = nil
	}
	if s.view != nil {
		tr.doubted = false
		tr.returned = false
		tr.signed = f.PTS
	}
	jump, _ := tr.jump(s)
	tr.unrest = max(jump, tr.unrest/2)
	s.from = nil // It would keep an ended track in memory.
	tr.last = s
	tr.motion.observe(s.box, f.PTS)
	tr.person.seen = f.PTS
	tr.visible = true
}
