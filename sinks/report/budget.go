package report

import (
	"cmp"
	"slices"
)

// Limits that bound the page's size and the memory that it takes to make.
const (
	mostBins, allBins = 4096, 100_000
	shownStreams      = 400
	shownPeople       = 300
	shownEpisodes     = 12_000
)

// check keeps the people and the bins within their limits, now and then.
func (g *gathering) check() {
	if g.rows++; g.rows < 256+len(g.streams)+len(g.people) {
		return
	}
	g.rows = 0
	if len(g.people) > 4*shownPeople {
		const ended = 3 // seconds unseen, after which a track cannot go on
		g.keepLongest(func(t *person) bool {
			s := t.stream
			return s.latest-t.End <= ended && s.latest < s.End || s.whose.Returns(t.id, t.End)
		})
	}
	g.fit(4 * allBins)
}

// keepLongest forgets all but the longest people, and those that may still go on.
func (g *gathering) keepLongest(open func(*person) bool) {
	slices.SortStableFunc(g.people, func(a, b *person) int { return cmp.Compare(b.Frames, a.Frames) })
	longest := min(len(g.people), shownPeople)
	g.people = append(g.people[:longest], slices.DeleteFunc(g.people[longest:], func(t *person) bool {
		if !open(t) {
			delete(t.stream.people, t.id)
		}
		return !open(t)
	})...)
}

// fit halves the limit of each series' bins until there are no more than total.
func (g *gathering) fit(total int) {
	all := []*series{}
	for _, s := range g.streams {
		all = append(all, &s.series)
	}
	for _, t := range g.people {
		all = append(all, &t.series)
	}
	for ; ; g.limit /= 2 {
		bins := 0
		for _, s := range all {
			s.shrink(g.limit)
			bins += s.bins()
		}
		if bins <= total || g.limit <= 8 {
			return
		}
	}
}
