package detect

import (
	"cmp"
	"math"
	"slices"
)

// mostPeople is how many people a stream remembers, beyond which it forgets those who left first.
const mostPeople = 2000

// person is the tracks that show one face. Their times never overlap.
type person struct {
	// id is that of the first of them to be reported, and 0 until then.
	id    int64
	views gallery
	// seen is the pts of the last face.
	seen float64
}

// people has those of one stream who have shown a clear view, for as long as they are remembered.
type people struct {
	// remember is the seconds for which someone is kept after their last face.
	remember float64
	known    []*person
}

// learn adds a view to a person.
func (all *people) learn(p *person, view appearance) {
	if len(p.views) == 0 && all.remember > 0 {
		all.known = append(all.known, p)
	}
	p.views.add(view)
}

// forget drops those who left too long before a pts. Tracks keep their own people.
func (all *people) forget(pts float64, tracked func(*person) bool) {
	all.known = slices.DeleteFunc(all.known, func(p *person) bool { return pts-p.seen > all.remember && !tracked(p) })
	for len(all.known) > mostPeople {
		first := slices.MinFunc(all.known, func(a, b *person) int { return cmp.Compare(a.seen, b.seen) })
		all.drop(first)
	}
}

func (all *people) drop(p *person) {
	all.known = slices.DeleteFunc(all.known, func(known *person) bool { return known == p })
}

// leftBefore counts the people who have not been seen since before a pts.
func (all *people) leftBefore(pts float64) (count int) {
	for _, p := range all.known {
		if p.seen < pts {
			count++
		}
	}
	return count
}

// recognisedAmong returns the likeness from which a face is that of one of so many people. The more there are,
// the likelier it is that one is alike by chance.
func recognisedAmong(count int) float64 {
	return recognised + perDoubling*math.Log2(float64(max(count, 1)))
}

// recognise returns, for each of some tracks with a view, the person who had left before it started and whom
// it shows, or nil. No two tracks get the same person.
func (all *people) recognise(tracks []*track) []*person {
	scores := make([][]float64, len(tracks))
	for i, tr := range tracks {
		least := recognisedAmong(all.leftBefore(tr.start))
		scores[i] = make([]float64, len(all.known))
		for j, p := range all.known {
			if p.seen < tr.start && tr.start-p.seen <= all.remember {
				scores[i][j] = p.views.likeness(*tr.last.view) - least
			}
		}
	}
	found := make([]*person, len(tracks))
	for i, j := range assign(scores) {
		if j != unpaired {
			found[i] = all.known[j]
		}
	}
	return found
}

// merge makes one person of a newcomer and of someone known.
func (all *people) merge(known, newcomer *person) {
	for _, view := range newcomer.views {
		known.views.add(view)
	}
	known.seen = newcomer.seen
	known.id = cmp.Or(known.id, newcomer.id)
	all.drop(newcomer)
}
