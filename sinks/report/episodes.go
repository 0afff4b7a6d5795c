package report

import (
	"cmp"
	"slices"

	"mien/sinks/results"
)

// episode is a person, the index of a label, a start, an apex, an end, a peak, and 1 for a micro-expression.
type episode [7]number

func (e episode) start() number  { return e[2] }
func (e episode) length() number { return e[4] - e[2] }

// readEpisodes counts them all, and lists the longest.
func (g *gathering) readEpisodes() error {
	type listed struct {
		episode
		stream *stream
	}
	var kept []listed
	trim := func() {
		slices.SortStableFunc(kept, func(a, b listed) int { return cmp.Compare(b.length(), a.length()) })
		kept = kept[:min(len(kept), shownEpisodes)]
	}
	const name, time, track, emotion, start, apex, end, peak, micro = 0, 1, 2, 3, 4, 5, 6, 7, 8
	columns := []string{"stream", "time", "track", "emotion", "start", "apex", "end", "peak", "micro"}
	err := g.Scan("episodes", columns, func(row results.Row) error {
		s := g.stream(row.Text(name))
		if s == nil {
			return nil
		}
		id := s.whose.Of(row.Int(track))
		s.EpisodeCount++
		if p := s.people[id]; p != nil {
			p.Episodes++
		}
		shift := timeOf(row, time, start) - row.Float(start)
		at := func(column int) number { return number(shift + row.Float(column)) }
		label := slices.Index(g.Run.Labels, row.Text(emotion))
		e := episode{number(id), number(label), at(start), at(apex), at(end), number(row.Float(peak))}
		if row.Flag(micro) {
			e[6] = 1
		}
		kept = append(kept, listed{e, s})
		if len(kept) > 2*shownEpisodes {
			trim()
		}
		return nil
	})
	trim()
	slices.SortStableFunc(kept, func(a, b listed) int { return cmp.Compare(a.start(), b.start()) })
	for _, e := range kept {
		e.stream.Episodes = append(e.stream.Episodes, e.episode)
	}
	return err
}
