package temporal

import "mien/codecs"

// sights has the row of each track that has not ended, by its id.
type sights map[int64]*codecs.Track

// add takes the faces of a frame that is step seconds after the stream's last.
func (s sights) add(f *codecs.Frame, step float64) {
	for i := range f.Faces {
		face := &f.Faces[i]
		row := s[face.Track]
		if row == nil {
			row = &codecs.Track{ID: face.Track, Start: f.PTS, Time: f.Time}
			s[face.Track] = row
		} else if face.Usable() {
			row.Usable += step
		}
		row.Person = face.Person
		row.End = f.PTS
		row.Frames++
	}
}
