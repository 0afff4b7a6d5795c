package temporal

import (
	"slices"

	"mien/codecs"
)

// recently is the seconds that a Presence sums up.
const recently = 1

// recent has what each frame of the last second showed of a zone.
type recent []glimpse

type glimpse struct {
	clock          float64
	people, facing int
	tally          tally
}

// add takes a frame's faces. Pictures of people never count. With minPeople, nor do faces that have
// shown no sign of life, or fewer faces than that.
func (r *recent) add(faces []sighting, zone string, clock float64, minPeople int) {
	now := glimpse{clock: clock}
	for _, face := range faces {
		if !isIn(face.Face, zone) || face.Static || minPeople > 0 && !face.alive {
			continue
		}
		now.people++
		now.tally.add(face.tally)
		if facesCamera(face.Face) {
			now.facing++
		}
	}
	if now.tally.faces < minPeople {
		now.tally = tally{}
	}
	*r = slices.DeleteFunc(*r, func(g glimpse) bool { return clock-g.clock >= recently })
	if now.people >= minPeople {
		*r = append(*r, now)
	}
}

func (r recent) presence(zone string) codecs.Presence {
	p := codecs.Presence{Zone: zone, Unknown: len(r) == 0}
	var all glimpse
	for _, g := range r {
		p.People = max(p.People, g.people)
		p.Usable = max(p.Usable, g.tally.faces)
		all.people += g.people
		all.facing += g.facing
		all.tally.add(g.tally)
	}
	p.Attention = float32(all.facing) / float32(max(all.people, 1))
	p.Mood = all.tally.mood()
	return p
}
