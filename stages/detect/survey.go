package detect

import (
	"slices"

	"mien/codecs"
	"mien/models/face"
	"mien/models/quality"
)

// The seconds between a watched stream's searches for faces that are too small for it: down to the default size if its
// own is larger, and down to half the default, which costs four times as much.
const coarseEvery, fineEvery = 6, 30

// An Onlooker may look at a stream's frames, one at a time, once they have their faces. It keeps no part of the
// frame or its picture. Only a call of faces costs anything, and nothing that it does changes a row.
type Onlooker func(f *codecs.Frame, faces Survey)

// Survey returns the faces in a frame, with those that are rejected. After an error, some may be missing.
type Survey func(f *codecs.Frame) ([]codecs.SeenFace, error)

// surveyor finds the faces that a filter keeps out. The stream itself never searches for the small ones.
type surveyor struct {
	networks Networks
	filter   Filter
	// found is what the stream's own last search found, and rejected what the last survey did.
	found    []face.Detection
	rejected []codecs.Box
	// coarseDue and fineDue are the pts from which those searches are made again.
	coarseDue, fineDue float64
}

// survey is a Survey. tracks are the tracker's, which it only reads.
func (s *surveyor) survey(f *codecs.Frame, tracks []*track) (seen []codecs.SeenFace, err error) {
	for _, reported := range f.Faces {
		judged, err := judge(reported)
		if err != nil {
			return seen, err
		}
		seen = append(seen, judged)
	}
	places, err := s.places(f, tracks)
	s.rejected = nil
	for _, place := range places {
		known := slices.ContainsFunc(seen, func(other codecs.SeenFace) bool { return face.Same(other.Box, place) })
		if known || s.filter.rejects(place, f) == "" {
			continue
		}
		found, err := s.faceAt(f, place)
		if err != nil {
			return seen, err
		}
		if found != nil && s.filter.rejects(found.box, f) != "" {
			seen = append(seen, codecs.SeenFace{Box: found.box.Intersect(whole(f)), Rejected: s.filter.rejects(found.box, f)})
			s.rejected = append(s.rejected, found.box)
		}
	}
	return seen, err
}

// places returns where a rejected face may be, the freshest first.
func (s *surveyor) places(f *codecs.Frame, tracks []*track) (places []codecs.Box, err error) {
	for _, tr := range tracks {
		if tr.visible {
			places = append(places, tr.last.box)
		}
	}
	searched, err := s.search(f)
	for _, d := range slices.Concat(searched, s.found) {
		places = append(places, d.Box)
	}
	return append(places, s.rejected...), err
}

// search looks through the whole frame, if that is due.
func (s *surveyor) search(f *codecs.Frame) ([]face.Detection, error) {
	smallest := Filter{}.Smallest(f)
	switch {
	case f.PTS >= s.fineDue:
		s.fineDue = f.PTS + fineEvery
		smallest = min(max(smallest/2, tiniest), s.filter.Smallest(f))
	case f.PTS < s.coarseDue || s.filter.MinFace <= smallest:
		return nil, nil
	}
	s.coarseDue = f.PTS + coarseEvery
	return search(s.networks, f, []codecs.Box{whole(f)}, smallest)
}

// faceAt returns the face that is now at about a place, by the same test as a new track's, or nil.
func (s *surveyor) faceAt(f *codecs.Frame, place codecs.Box) (*sighting, error) {
	d, err := look(s.networks, f.Picture, place, 0)
	if d == nil {
		return nil, err
	}
	return verify(s.networks, f.Picture, *d)
}

// judge gives a copy of a face the pose and the quality that the later stages will give the face itself.
func judge(f codecs.Face) (seen codecs.SeenFace, err error) {
	if f.Patch != nil {
		f.Pose = new(face.NewHead(f.Mesh).Pose())
		err = quality.Assess(&f)
	}
	seen = codecs.SeenFace{Box: f.Box, Track: f.Track, Quality: f.Quality, Covered: f.Covered(), Pose: f.Pose}
	if f.Quality < codecs.GoodQuality {
		seen.Rejected = codecs.ForQuality
	}
	return seen, err
}
