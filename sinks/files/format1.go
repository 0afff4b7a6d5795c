package files

import (
	"maps"

	"mien/codecs"
)

// adopt takes the rows that the first output has of a file of format 1, which counted none, as the
// record of the streams with that name. It reports whether they can be all that were stored.
func (s *store) adopt(tokens []codecs.Token, home *survey, rows *streamRows) (whole bool) {
	for _, token := range tokens {
		delete(s.state.Holdings, token)
	}
	position := s.state.Streams[tokens[0]]
	if len(rows.Rows) == 0 {
		return position.Next == 0
	}
	for _, token := range tokens {
		holdingIn(s.state.Holdings, token).addJournals(rows.Journals...)
	}
	maps.Copy(s.state.Holdings[tokens[0]].Rows, rows.Rows)
	sharesName := len(tokens) > 1 // Its frames cannot be told from the other stream's.
	return s.tablesAgree(position, home, rows) && (sharesName || framesAgree(position, rows))
}

// framesAgree reports whether a file's frames are each there once, up to its position.
func framesAgree(position codecs.Position, rows *streamRows) bool {
	if rows.repeats || rows.lastFrame != position.Next-1 {
		return false
	}
	// The last epoch's messages are its frames, and perhaps the mark of its end.
	ofLastEpoch := position.Last.Seq
	if position.End != nil {
		ofLastEpoch--
	}
	if position.Last.Epoch == 0 {
		return rows.Rows["frames"] == ofLastEpoch
	}
	return rows.Rows["frames"] >= ofLastEpoch && rows.hasFirstFrame
}

// tablesAgree reports whether the other tables hold what a file's frames imply. Format 1 gave every
// table a part, with rows or none.
func (s *store) tablesAgree(position codecs.Position, home *survey, rows *streamRows) bool {
	for _, table := range []string{"frames", "faces", "episodes", "windows"} {
		if !home.tables[table] {
			return false
		}
	}
	if s.state.Settings["descriptors"] != "" && !home.tables["descriptors"] {
		return false
	}
	if position.End.Final() && rows.faces > 0 && rows.Rows["windows"] == 0 { // Only aggregates can lack a window.
		return false
	}
	descriptors := rows.Rows["descriptors"]
	return rows.Rows["faces"] == rows.faces && (descriptors == 0 || descriptors == rows.faces)
}
