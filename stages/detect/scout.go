package detect

import (
	"mien/codecs"
	"mien/models/face"
)

// searchEvery is the seconds between searches of the whole frame.
const searchEvery = 0.45

// Scout does the part of the stage that needs no tracks: it finds cuts, and searches whole frames.
// So it can work on a stream's later frames while the Tracker works on earlier ones.
type Scout struct {
	networks Networks
	filter   Filter
	scene    scene
	searched float64 // pts
}

// Lead is what a Scout found out about a frame.
type Lead struct {
	frame    *codecs.Frame
	scene    scene
	change   change
	searched bool
	found    []face.Detection
	err      error
}

// NewScout returns a scout for one epoch of one stream.
func NewScout(networks Networks, filter Filter) *Scout {
	return &Scout{networks: networks, filter: filter}
}

// Process returns a lead for each of the frames that has a picture.
func (s *Scout) Process(frames []*codecs.Frame) (leads []Lead) {
	for _, f := range frames {
		if f.Picture == nil {
			continue
		}
		lead := Lead{frame: f, change: s.scene.advance(f)}
		lead.scene = s.scene
		if lead.change != gradual || f.PTS-s.searched >= searchEvery {
			lead.searched = true
			s.searched = f.PTS
			lead.found, lead.err = search(s.networks, f, s.filter.Smallest(f))
		}
		leads = append(leads, lead)
	}
	return leads
}
