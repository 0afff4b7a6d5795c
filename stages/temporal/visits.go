package temporal

import (
	"slices"

	"mien/codecs"
)

const (
	// A visit to a zone ends once the person has been seen elsewhere for so many seconds.
	elsewhere = 2
	// A stay shorter than shortestVisit seconds is a glimpse, and no visit.
	shortestVisit = 0.5
)

// visits has the stays that have not ended, oldest first.
type visits []*visit

type visit struct {
	row   codecs.Visit
	tally tally
	// track is that of its last face, and seen the site's clock then.
	track int64
	seen  float64
	// away is the seconds since then in which the person was seen outside the zone.
	away float64
	// A visit is a picture's if a face of it was static, and none was alive.
	static, alive bool
}

// add takes a face of a frame that is step seconds after the last.
func (all *visits) add(f *codecs.Frame, face sighting, clock, step float64) {
	all.rename(face.Track, face.Person)
	for _, v := range *all {
		if v.row.Person == face.Person && !isIn(face.Face, v.row.Zone) {
			v.away += step
		}
	}
	for _, zone := range append([]string{""}, face.Zones...) {
		v := all.find(zone, face.Person)
		counted := step
		if v == nil {
			v = &visit{row: codecs.Visit{Zone: zone, Person: face.Person, Start: f.PTS, Time: f.Time}}
			*all = append(*all, v)
			counted = 0
		}
		v.see(face, counted)
		v.row.End = f.PTS
		v.seen = clock
	}
}

func (all *visits) find(zone string, person int64) *visit {
	for _, v := range *all {
		if v.row.Zone == zone && v.row.Person == person {
			return v
		}
	}
	return nil
}

// rename gives a track's visits to the person whom the track has turned out to show.
func (all *visits) rename(track, person int64) {
	for _, v := range slices.Clone(*all) {
		if v.track != track || v.row.Person == person {
			continue
		}
		if earlier := all.find(v.row.Zone, person); earlier != nil {
			earlier.absorb(v)
			*all = slices.DeleteFunc(*all, func(other *visit) bool { return other == v })
		}
		v.row.Person = person
	}
}

func (v *visit) see(face sighting, seconds float64) {
	v.track = face.Track
	v.away = 0
	v.static = v.static || face.Static
	v.alive = v.alive || face.alive
	v.tally.add(face.tally)
	if face.Usable() {
		v.row.Usable += seconds
	}
	if facesCamera(face.Face) {
		v.row.Attention += seconds
	}
}

// absorb adds a later part of the same stay.
func (v *visit) absorb(later *visit) {
	v.row.End = later.row.End
	v.row.Usable += later.row.Usable
	v.row.Attention += later.row.Attention
	v.tally.add(later.tally)
	v.track = later.track
	v.seen = later.seen
	v.away = later.away
	v.alive = v.alive || later.alive
}

// settle removes the visits that have ended, and returns their rows. gap is how long a person may go unseen.
func (all *visits) settle(clock, gap float64) (rows []codecs.Visit) {
	*all = slices.DeleteFunc(*all, func(v *visit) bool {
		ended := clock-v.seen > gap || v.away >= elsewhere
		if ended {
			rows = v.appendRow(rows)
		}
		return ended
	})
	return rows
}

// open returns the rows that the visits would give if they ended now.
func (all *visits) open() (rows []codecs.Visit) {
	for _, v := range *all {
		rows = v.appendRow(rows)
	}
	return rows
}

func (v *visit) appendRow(rows []codecs.Visit) []codecs.Visit {
	if v.row.End-v.row.Start < shortestVisit || v.static && !v.alive {
		return rows
	}
	row := v.row
	row.Mood = v.tally.mood()
	return append(rows, row)
}
