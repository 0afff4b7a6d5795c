package temporal

import (
	"slices"

	"mien/codecs"
)

// window gathers the usable faces of a stretch of time. Whether a face was a person's or a picture's is known
// only later, so the sums are kept apart until the window closes or the face's track ends.
type window struct {
	// zone is empty for the whole view.
	zone   string
	labels int
	// minPeople is how many people must be in view together for their faces to count.
	minPeople int

	members map[int64]member
	// groups has what each set of tracks showed while they were in view together.
	groups []group
	// settled sums up the groups whose tracks have all ended.
	settled total
}

// member is what is known of a track in the window, as of its last face.
type member struct {
	person               int64
	static, alive, ended bool
	// counted is set once the track is in the settled total.
	counted bool
}

type group struct {
	tracks []int64
	frames int
	// seconds is the time that those frames stand for.
	seconds float64
	// sums has the probabilities of each track in turn.
	sums []float64
}

type total struct {
	tracks, faces int
	seconds       float64
	sums          []float64
}

func newWindow(zone string, labels, minPeople int) *window {
	return &window{
		zone:      zone,
		labels:    labels,
		minPeople: minPeople,
		members:   map[int64]member{},
		settled:   total{sums: make([]float64, labels)},
	}
}

// add takes the faces of a frame that stands for step seconds.
func (w *window) add(faces []sighting, step float64) {
	var ids []int64
	var values []float32
	for _, face := range faces {
		if !isIn(face.Face, w.zone) {
			continue
		}
		w.members[face.Track] = member{person: face.Person, static: face.Static, alive: face.alive}
		if face.Usable() && len(face.Probabilities) == w.labels {
			ids = append(ids, face.Track)
			values = append(values, face.Probabilities...)
		}
	}
	i := slices.IndexFunc(w.groups, func(g group) bool { return slices.Equal(g.tracks, ids) })
	if i < 0 {
		i = len(w.groups)
		w.groups = append(w.groups, group{tracks: ids, sums: make([]float64, len(values))})
	}
	w.groups[i].frames++
	w.groups[i].seconds += step
	for j, v := range values {
		w.groups[i].sums[j] += float64(v)
	}
}

// retire notes that a track has ended, and settles the groups that nothing can change any more. A long
// window in a busy place so keeps few groups.
func (w *window) retire(id int64) {
	if m, known := w.members[id]; known {
		m.ended = true
		w.members[id] = m
	}
	goesOn := func(id int64) bool { return !w.members[id].ended }
	w.groups = slices.DeleteFunc(w.groups, func(g group) bool {
		if slices.ContainsFunc(g.tracks, goesOn) {
			return false
		}
		for _, id := range w.sum(g, &w.settled, false) {
			if m := w.members[id]; !m.counted {
				m.counted = true
				w.members[id] = m
				w.settled.tracks++
			}
		}
		return true
	})
}

// sum adds a group's people to a total, if there are enough of them, and returns their tracks. One person
// can have several tracks, but not at once.
//
// Where only aggregates are let out, a face must have shown a sign of life: pictures on a wall would
// otherwise make up the number, and the mean would follow the one real person. In a photo no face can.
func (w *window) sum(g group, into *total, photo bool) (people []int64) {
	for _, id := range g.tracks {
		m := w.members[id]
		if !m.static && (m.alive || w.minPeople == 0 || photo) {
			people = append(people, id)
		}
	}
	if len(people) < w.minPeople {
		return nil
	}
	for _, id := range people {
		into.faces += g.frames
		into.seconds += g.seconds
		first := slices.Index(g.tracks, id) * w.labels
		for label := range into.sums {
			into.sums[label] += g.sums[first+label]
		}
	}
	return people
}

// row returns the window's row without its times, or nil if too few people were ever in view together.
func (w *window) row(photo bool) *codecs.Window {
	all := w.settled
	all.sums = slices.Clone(all.sums)
	uncounted := map[int64]bool{}
	for _, g := range w.groups {
		for _, id := range w.sum(g, &all, photo) {
			if !w.members[id].counted {
				uncounted[id] = true
			}
		}
	}
	if all.faces == 0 && w.minPeople > 0 {
		return nil
	}
	people := map[int64]bool{}
	for _, m := range w.members {
		if !m.static {
			people[m.person] = true
		}
	}
	row := &codecs.Window{Zone: w.zone, Tracks: all.tracks + len(uncounted), Usable: &all.seconds, People: new(int64(len(people)))}
	if all.faces > 0 {
		for _, sum := range all.sums {
			row.Means = append(row.Means, float32(sum/float64(all.faces)))
		}
	}
	return row
}
