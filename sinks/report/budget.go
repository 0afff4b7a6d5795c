package report

import (
	"cmp"
	"slices"
)

// Limits that bound the page's size and the memory that it takes to make.
const (
	mostBins, allBins = 4096, 100_000
	shownStreams      = 400
	shownTracks       = 300
	shownEpisodes     = 12_000
)

// check keeps the tracks and the bins within their limits, now and then.
func (g *gathering) check() {
	if g.rows++; g.rows < 256+len(g.streams)+len(g.tracks) {
		return
	}
	g.rows = 0
	if len(g.tracks) > 4*shownTracks {
		const ended = 3 // seconds unseen, after which a track cannot come back
		g.keepLongest(func(t *track) bool { return t.stream.latest-t.End <= ended && t.stream.latest < t.stream.End })
	}
	g.fit(4 * allBins)
}

// keepLongest forgets all but the longest tracks, and those that may still go on.
func (g *gathering) keepLongest(open func(*track) bool) {
	slices.SortStableFunc(g.tracks, func(a, b *track) int { return cmp.Compare(b.Frames, a.Frames) })
	longest := min(len(g.tracks), shownTracks)
	g.tracks = append(g.tracks[:longest], slices.DeleteFunc(g.tracks[longest:], func(t *track) bool {
		if !open(t) {
			delete(t.stream.tracks, t.id)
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
	for _, t := range g.tracks {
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
