package report

import (
	"cmp"
	"slices"

	"mien/codecs"
)

// Sighting is a face in the frame with this index.
type Sighting struct {
	Frame     int64
	Box       codecs.Box
	Landmarks []float32
}

// Photographer returns a small JPEG of each sighting in a stream, or nil for one that it cannot show.
// It returns none for a stream that it cannot show. The sightings are in order of frame.
type Photographer func(stream string, sightings []Sighting) ([][]byte, error)

// portrait is a picture of a face.
type portrait struct {
	Photo []byte `json:"photo,omitempty"`
	// sighting is nil if there is no good one.
	sighting *Sighting
}

// takePortraits fills in those of the people, and then of the faces in photos, up to the limit.
func (p *page) takePortraits(photograph Photographer) error {
	left := shownPortraits
	take := func(stream string, portraits []*portrait) error {
		portraits = slices.DeleteFunc(portraits, func(t *portrait) bool { return t.sighting == nil })
		portraits = portraits[:min(len(portraits), left)]
		left -= len(portraits)
		return shoot(photograph, stream, portraits)
	}
	for _, s := range p.Streams {
		var portraits []*portrait
		for _, person := range s.People {
			portraits = append(portraits, &person.portrait)
		}
		if err := take(s.Name, portraits); err != nil {
			return err
		}
	}
	for _, photo := range p.Album.Photos {
		var portraits []*portrait
		for _, face := range photo.Faces {
			portraits = append(portraits, &face.portrait)
		}
		if err := take(photo.Name, portraits); err != nil {
			return err
		}
	}
	return nil
}

func shoot(photograph Photographer, stream string, portraits []*portrait) error {
	if len(portraits) == 0 {
		return nil
	}
	slices.SortFunc(portraits, func(a, b *portrait) int { return cmp.Compare(a.sighting.Frame, b.sighting.Frame) })
	var sightings []Sighting
	for _, t := range portraits {
		sightings = append(sightings, *t.sighting)
	}
	photos, err := photograph(stream, sightings)
	for i, photo := range photos {
		portraits[i].Photo = photo
	}
	return err
}
