package detect

import (
	"slices"

	"mien/codecs"
	"mien/models/face"
)

// sightings are the faces of one frame, each once.
type sightings []*sighting

// taken reports whether a face is already at this place.
func (all sightings) taken(box codecs.Box) bool {
	return slices.ContainsFunc(all, func(s *sighting) bool { return face.Same(s.box, box) })
}

// add takes a sighting, unless it is nil, has left the frame, or is of a face that is there already.
func (all *sightings) add(s *sighting, f *codecs.Frame) {
	if s != nil && inside(s.box, f) && !all.taken(s.box) {
		*all = append(*all, s)
	}
}

// sight returns the faces in a frame. The tracks say where to look, but not yet whose each face is.
func (t *tracker) sight(lead lead) (found sightings, err error) {
	f := lead.frame
	if err := t.followMeshes(lead, &found); err != nil {
		return nil, err
	}
	nearby, err := t.lookForTheRest(f, &found)
	if err != nil {
		return nil, err
	}
	for _, d := range slices.Concat(lead.found, nearby) {
		if !inside(d.Box, f) || found.taken(d.Box) || !t.filter.Zones.allow(d.Box.Centre(), f) {
			continue
		}
		s, err := verify(t.networks, f.Picture, d)
		if err != nil {
			return nil, err
		}
		found.add(s, f)
	}
	for i, s := range found {
		for _, other := range found[:i] {
			if s.box.Intersect(other.box).Area() > 0.2*min(s.box.Area(), other.box.Area()) {
				s.crowded = true
				other.crowded = true
			}
		}
	}
	return found, nil
}

// followMeshes adds the faces that the meshes of the frame before lead to.
func (t *tracker) followMeshes(lead lead, found *sightings) error {
	f := lead.frame
	followed := make([]*sighting, len(t.tracks))
	err := t.each(len(t.tracks), func(i int) error {
		tr := t.tracks[i]
		if !tr.visible || tr.last.fit == nil {
			return nil
		}
		s, err := followMesh(t.networks, f.Picture, tr.last, tr.motion.expected(f.PTS).Centre())
		if s == nil || err != nil {
			return err
		}
		followed[i], err = t.confirm(lead, s)
		return err
	})
	t.addFollowed(followed, f, found)
	return err
}

// addFollowed adds what each track was followed to.
func (t *tracker) addFollowed(followed []*sighting, f *codecs.Frame, found *sightings) {
	for i, s := range followed {
		if s != nil {
			s.from = t.tracks[i]
			found.add(s, f)
		}
	}
}

// confirm holds a mesh in the searched parts of a frame to what the search found, since a mesh can slide
// off a face and still score well. A mesh with no face under it is fitted afresh, or given up.
func (t *tracker) confirm(lead lead, s *sighting) (*sighting, error) {
	under := func(d face.Detection) bool { return d.Box.IoU(s.box) > 0.5 }
	searched := slices.ContainsFunc(lead.searched, func(part codecs.Box) bool { return part.Intersect(s.box).Area() > 0 })
	if !searched || slices.ContainsFunc(lead.found, under) {
		return s, nil
	}
	d, err := look(t.networks, lead.frame.Picture, s.box, s.region.Angle)
	switch {
	case d != nil && under(*d):
		return s, nil
	case d != nil:
		return examine(t.networks, lead.frame.Picture, *d)
	case err != nil || !s.vouchesWhole():
		return nil, err
	}
	if seen, err := plainlyAt(t.networks, lead.frame.Picture, s.box, s.region.Angle); !seen {
		return nil, err
	}
	return s, nil
}

// lookForTheRest has the detector look for each track that no mesh has led to. It adds the faces that are
// where a track was or should be, and returns those nearby, which must still be verified.
func (t *tracker) lookForTheRest(f *codecs.Frame, found *sightings) ([]face.Detection, error) {
	followed, nearby := make([]*sighting, len(t.tracks)), make([][]face.Detection, len(t.tracks))
	err := t.each(len(t.tracks), func(i int) (err error) {
		tr := t.tracks[i]
		if !slices.ContainsFunc(*found, func(s *sighting) bool { return s.from == tr }) {
			followed[i], nearby[i], err = t.lookFor(tr, f, *found)
		}
		return err
	})
	t.addFollowed(followed, f, found)
	return slices.Concat(nearby...), err
}

func (t *tracker) lookFor(tr *track, f *codecs.Frame, found sightings) (s *sighting, nearby []face.Detection, err error) {
	angle, expected := tr.last.region.Angle, tr.motion.expected(f.PTS)
	places := []codecs.Box{tr.last.box}
	if expected.IoU(tr.last.box) < 0.5 && inside(expected, f) {
		places = []codecs.Box{expected, tr.last.box}
	}
	for _, place := range places {
		detections, err := lookAround(t.networks, f.Picture, place, angle, lookSize)
		if err != nil {
			return nil, nil, err
		}
		for _, d := range detections {
			if isAt(d, place) && !found.taken(d.Box) {
				s, err = examineAgain(t.networks, f.Picture, d, angle)
				return s, nil, err
			}
		}
		nearby = append(nearby, detections...)
	}
	if tr.visible { // It has only just gone, and so may have made a quick move.
		nearby, err = lookAround(t.networks, f.Picture, expected, angle, 2*lookSize)
	}
	return nil, slices.DeleteFunc(nearby, func(d face.Detection) bool { return d.Score < sure }), err
}
