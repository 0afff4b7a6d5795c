package detect

import (
	"mien/codecs"
	"mien/models/face"
)

const (
	// glanceEvery is the seconds between glances at the parts of the frame that have changed.
	glanceEvery = 0.45
	// After glancesInARow, all that has changed is searched, for a face that the spotter missed.
	glancesInARow = 3
	// wholeEvery is the seconds between searches of the whole frame, for a still face that was missed.
	wholeEvery = 20 * glanceEvery
)

// scout does the part of the stage that needs no tracks: it finds cuts, and searches for faces. So it can
// work on a stream's later frames while the tracker works on earlier ones.
type scout struct {
	networks Networks
	crowd    crowd
	scene    scene
	// glanced and searched have each cell of the picture as it was when it was last glanced at, and last searched.
	glanced, searched thumbnail
	// glances counts those since the last search.
	glances int
	// last is the pts of the last glance or search, and lastWhole that of the last search of the whole frame.
	last, lastWhole float64
}

// lead is what a scout found out about a frame.
type lead struct {
	frame  *codecs.Frame
	scene  scene
	change change
	// searched has the parts of the frame in which found has the faces. In most frames it is empty.
	searched []codecs.Box
	found    []face.Detection
	err      error
}

// process returns a lead for each of the frames that has a picture.
func (s *scout) process(frames []*codecs.Frame) (leads []lead) {
	for _, f := range frames {
		if f.Picture == nil {
			continue
		}
		next := lead{frame: f, change: s.scene.advance(f)}
		next.scene = s.scene
		if next.change != gradual || f.PTS-s.last >= glanceEvery {
			s.last = f.PTS
			s.find(&next)
			if s.crowd.notice(f, next.found) && next.err == nil {
				s.searchWhole(&next)
			}
		}
		leads = append(leads, next)
	}
	return leads
}

// find makes the search or the glance that is due.
func (s *scout) find(next *lead) {
	f, now := next.frame, s.scene.now
	smallest := s.crowd.smallest(f)
	switch {
	case next.change != gradual || f.PTS-s.lastWhole >= wholeEvery:
		s.searchWhole(next)
	case s.glances == glancesInARow:
		s.glances = 0
		next.searched = s.searched.catchUp(now, f, smallest)
		s.glanced = s.searched
		next.found, next.err = search(s.networks, f, next.searched, smallest)
	default:
		s.glances++
		next.searched = s.glanced.catchUp(now, f, smallest)
		next.found, next.err = glance(s.networks, f, next.searched, smallest)
	}
}

// searchWhole searches the whole frame.
func (s *scout) searchWhole(next *lead) {
	f := next.frame
	s.lastWhole = f.PTS
	s.glances = 0
	s.glanced = *s.scene.now
	s.searched = *s.scene.now
	next.searched = []codecs.Box{whole(f)}
	next.found, next.err = search(s.networks, f, next.searched, s.crowd.smallest(f))
}
