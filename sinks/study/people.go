package study

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"mien/codecs"
	"mien/sinks/results"
)

// sight sums up the faces of a track, or of a person.
type sight struct {
	// rows counts them, static those that are like a picture's, and usable is in seconds.
	rows, static, usable float64
	// presence is the pixels that they fill.
	presence float64
}

// track is where and when a face was, over its whole life.
type track struct {
	sight
	id int64
	// first and last are the places of its frames in the recording.
	first, last int
	x, y, side  float64 // sums
}

func (t *track) centre() codecs.Point { return codecs.Point{X: t.x / t.rows, Y: t.y / t.rows} }
func (t *track) size() float64        { return t.side / t.rows }

// person is the tracks that show one face.
type person struct {
	sight
	id     int64
	tracks map[int64]bool
}

// readPeople gives each recording its tracks and its people.
func (all recordings) readPeople(folder *results.Folder) error {
	columns := []string{"stream", "track", "frame", "static", "quality", "x", "y", "w", "h"}
	err := folder.Scan("faces", columns, func(row results.Row) error {
		if r := all[row.Text(0)]; r != nil { // Otherwise a live run has rolled since its frames were read.
			r.addFace(row.Int(1), row.Int(2), row.Box(5), row.Flag(3), row.Float(4) >= codecs.GoodQuality)
		}
		return nil
	})
	if err != nil {
		return err
	}
	people, err := folder.People()
	for _, r := range all {
		r.gatherPeople(people[r.name])
	}
	return err
}

func (r *recording) addFace(id, frame int64, box codecs.Box, static, usable bool) {
	from, to := r.span(frame)
	t := r.tracks[id]
	if t == nil {
		t = &track{id: id, first: r.placeOf(frame)}
		r.tracks[id] = t
	}
	t.last = max(t.first, r.placeOf(frame))
	t.rows++
	t.x += box.Centre().X
	t.y += box.Centre().Y
	t.side += math.Sqrt(box.Area())
	if usable {
		t.usable += to - from
	}
	if static { // A portrait on the wall may be large, and always in view.
		t.static++
		box.W /= 100
	}
	t.presence += box.Area()
}

// gatherPeople groups the tracks. Where nothing says whose they are, the main face is the only person.
func (r *recording) gatherPeople(known *results.People) {
	if known == nil {
		if tracks := r.mainFace(); len(tracks) > 0 {
			r.people = []*person{{id: slices.Min(slices.Collect(maps.Keys(tracks))), tracks: tracks}}
		}
		return
	}
	byID := map[int64]*person{}
	for _, id := range slices.Sorted(maps.Keys(r.tracks)) {
		t, p := r.tracks[id], byID[known.Of(id)]
		if p == nil {
			p = &person{id: known.Of(id), tracks: map[int64]bool{}}
			byID[p.id] = p
			r.people = append(r.people, p)
		}
		p.tracks[id] = true
		p.rows += t.rows
		p.static += t.static
		p.usable += t.usable
		p.presence += t.presence
	}
	slices.SortFunc(r.people, func(a, b *person) int { return cmp.Compare(a.id, b.id) })
}

// mainFace returns the track that fills the most pixels over time, and those that carry it on: they
// are never in view with it, are of about its size, and are near its place.
func (r *recording) mainFace() map[int64]bool {
	const growth, reach = 1.6, 2 // in face sizes
	var main *track
	taken := make([]bool, len(r.frames))
	carriesOn := func(t *track) bool {
		return math.Abs(math.Log(t.size()/main.size())) < math.Log(growth) &&
			t.centre().Distance(main.centre()) < reach*main.size() &&
			!slices.Contains(taken[t.first:t.last+1], true)
	}
	ids := map[int64]bool{}
	for _, t := range slices.SortedFunc(maps.Values(r.tracks), func(a, b *track) int {
		return cmp.Or(cmp.Compare(b.presence, a.presence), cmp.Compare(a.id, b.id))
	}) {
		if main != nil && !carriesOn(t) {
			continue
		}
		main = cmp.Or(main, t)
		ids[t.id] = true
		for i := t.first; i <= t.last; i++ {
			taken[i] = true
		}
	}
	return ids
}

// mainTracks returns those of the person who fills the most pixels over time, if there is anyone.
func (r *recording) mainTracks() map[int64]bool {
	if len(r.people) == 0 {
		return nil
	}
	return slices.MaxFunc(r.people, func(a, b *person) int { return cmp.Compare(a.presence, b.presence) }).tracks
}

// whoMatters returns the people who are in view long enough for a row. Pictures count only if all are pictures.
func (r *recording) whoMatters() []*person {
	// It takes so many usable seconds, or this share of those of whoever has the most.
	const seconds, share = 10, 0.2
	people := slices.DeleteFunc(slices.Clone(r.people), func(p *person) bool { return 2*p.static > p.rows })
	if len(people) == 0 {
		people = slices.Clone(r.people)
	}
	most := 0.0
	for _, p := range people {
		most = max(most, p.usable)
	}
	return slices.DeleteFunc(people, func(p *person) bool { return p.usable == 0 || p.usable < min(seconds, share*most) })
}

// enrol makes participants of the people who matter. One alone is named as the recording is, and a recording
// with none still gets a row.
func (r *recording) enrol() {
	enrol := func(name string, tracks map[int64]bool) {
		p := r.addParticipant(name)
		for id := range tracks {
			r.owners[id] = p
		}
	}
	switch people := r.whoMatters(); len(people) {
	case 0:
		enrol(r.name, r.mainTracks())
	case 1:
		enrol(r.name, people[0].tracks)
	default:
		for _, p := range people {
			enrol(fmt.Sprintf("%s #%d", r.name, p.id), p.tracks)
		}
	}
}

// account says which of a recording's tracks each participant's row is of, and how many are in no row.
func (r *recording) account() string {
	const listed = 12
	var parts []string
	used := map[int64]bool{}
	for _, p := range r.participants {
		var ids []string
		for _, id := range slices.Sorted(maps.Keys(p.seen)) {
			used[id] = true
			ids = append(ids, strconv.FormatInt(id, 10))
		}
		tracks := "tracks " + strings.Join(ids[:min(len(ids), listed)], ", ")
		switch {
		case len(ids) == 0:
			tracks = "no track"
		case len(ids) == 1:
			tracks = "track " + ids[0]
		case len(ids) > listed:
			tracks += fmt.Sprintf(" and %d more", len(ids)-listed)
		}
		name := cmp.Or(strings.TrimSpace(strings.TrimPrefix(p.name, r.name)), "the participant")
		parts = append(parts, name+" is "+tracks)
	}
	if len(parts) > listed {
		parts = append(parts[:listed], fmt.Sprintf("%d more participants", len(parts)-listed))
	}
	left := len(r.tracks) - len(used)
	return fmt.Sprintf("%s: %s; %d of %d tracks left out", r.name, strings.Join(parts, "; "), left, len(r.tracks))
}
