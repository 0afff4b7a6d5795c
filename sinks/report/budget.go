package report

import (
	"cmp"
	"slices"
)

// Limits that bound the page's size and the memory that it takes to make.
const (
	allBins        = 150_000
	shownStreams   = 400
	shownPeople    = 300
	shownEpisodes  = 50_000
	shownPhotos    = 20_000
	shownPortraits = 1000
)

// check keeps the people and the bins within their limits, now and then. It is called between a stream's frames.
func (g *gathering) check() {
	g.unchecked++
	if g.unchecked < 256+len(g.streams)+len(g.people) {
		return
	}
	g.unchecked = 0
	if len(g.people) > 4*shownPeople {
		g.keepLongest((*person).mayGoOn)
	}
	g.fit(2 * allBins)
}

// keepLongest forgets all but the longest people, and those that are open.
func (g *gathering) keepLongest(open func(*person) bool) {
	slices.SortStableFunc(g.people, func(a, b *person) int { return cmp.Compare(b.frames, a.frames) })
	longest := min(len(g.people), shownPeople)
	g.people = append(g.people[:longest], slices.DeleteFunc(g.people[longest:], func(p *person) bool {
		if !open(p) {
			delete(p.stream.people, p.ID)
		}
		return !open(p)
	})...)
}

// fit lowers the limit of each series' bins until there are no more than total.
func (g *gathering) fit(total int) {
	const fewest = 8
	all := []*series{}
	for _, s := range g.streams {
		all = append(all, &s.series)
	}
	for _, p := range g.people {
		all = append(all, &p.series)
	}
	for ; ; g.limit /= 2 {
		bins := 0
		for _, s := range all {
			s.shrink(g.limit)
			bins += len(s.bins)
		}
		if bins <= total || g.limit <= fewest {
			return
		}
	}
}
