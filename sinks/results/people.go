package results

import (
	"cmp"
	"strings"
)

// People says whose each track of a stream is. It is nil for a stream with no rows in the tracks table.
type People struct {
	// returned has the person of each track that is not a person's first, and ends when such a person was last seen.
	returned map[int64]int64
	ends     map[int64]float64
}

// Of returns a track's person. A track that has no row, because it has not ended or because an older Mien
// stored it, is a person of its own.
func (p *People) Of(track int64) int64 {
	if p == nil {
		return track
	}
	return cmp.Or(p.returned[track], track)
}

// Returns reports whether a person comes back in a further track that ends after a pts.
func (p *People) Returns(person int64, pts float64) bool { return p != nil && p.ends[person] > pts }

// People reads the tracks table, by stream.
func (f *Folder) People() (map[string]*People, error) {
	all := map[string]*People{}
	err := f.scanOverlapping("tracks", []string{"stream", "track", "person", "end"}, func(row Row) error {
		people := all[row.Text(0)]
		if people == nil {
			people = &People{returned: map[int64]int64{}, ends: map[int64]float64{}}
			all[strings.Clone(row.Text(0))] = people
		}
		if track, person := row.Int(1), row.Int(2); person != track {
			people.returned[track] = person
			people.ends[person] = max(people.ends[person], row.Float(3))
		}
		return nil
	})
	return all, err
}
