package detect

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"mien/codecs"
	"mien/models/face"
	"mien/stages"
)

// Filter narrows down which faces count.
type Filter struct {
	// MinFace is the side of the smallest face, in pixels. 0 takes all that the default search finds.
	MinFace float64
	Zones   Zones
}

// Smallest returns the side of the smallest face that is searched for in a frame.
func (s Filter) Smallest(f *codecs.Frame) float64 {
	return cmp.Or(s.MinFace, float64(max(f.Width, f.Height))*face.Smallest/farPass)
}

// tracker follows the faces in one epoch of one stream, in order, after its scout.
type tracker struct {
	networks Networks
	filter   Filter
	cuts     []stages.Cut
	// helpers lends the right to use another core, when one is idle.
	helpers *semaphore.Weighted
	tracks  []*track
	ids     int64
}

type track struct {
	id   int64 // 0 until it is first reported
	last *sighting
	seen float64 // pts
	// visible is set if last is of the current frame.
	visible bool
	// replaced is set if the track's place changed suddenly with this frame. A face that is there
	// now is someone else's; if there is none, this one may just be hidden.
	replaced bool
	looks    looks
}

// process gives each frame its faces, and releases its picture.
func (t *tracker) process(leads []lead) {
	for _, lead := range leads {
		if err := t.analyse(lead); err != nil {
			lead.frame.Fail(err)
		}
		lead.frame.DropPicture()
	}
}

func (t *tracker) analyse(lead lead) error {
	f := lead.frame
	if lead.change == total {
		t.tracks = nil
	}
	for _, tr := range t.tracks {
		tr.replaced = lead.change == sudden && tr.visible && lead.scene.replaced(tr.last.box, f)
	}
	if err := errors.Join(lead.err, t.follow(f)); err != nil {
		return err
	}
	if len(lead.searched) > 0 {
		if err := errors.Join(t.confirm(lead), t.admit(f, lead.found)); err != nil {
			return err
		}
	}
	t.tracks = slices.DeleteFunc(t.tracks, func(tr *track) bool { return f.PTS-tr.seen > codecs.LongestHidden })
	return t.report(f)
}

// follow looks for each known face. Where two tracks land on one face, it stays with the one that
// was on it in the frame before, or else with the older.
func (t *tracker) follow(f *codecs.Frame) error {
	var steady, hidden []*track
	for _, tr := range t.tracks {
		if tr.visible {
			steady = append(steady, tr)
		} else {
			hidden = append(hidden, tr)
		}
		tr.visible = false
	}
	tracks := slices.Concat(steady, hidden)
	sightings := make([]*sighting, len(tracks))
	err := t.each(len(tracks), func(i int) (err error) {
		sightings[i], err = follow(t.networks, f.Picture, tracks[i].last, i < len(steady))
		return err
	})
	for i, s := range sightings {
		if s != nil && inside(s.box, f) && !t.taken(s.box) {
			tracks[i].see(s, f)
		}
	}
	return err
}

// each calls do for 0 to n-1, here and on as many helpers as are idle.
func (t *tracker) each(n int, do func(i int) error) error {
	var next atomic.Int64
	errs := make([]error, n)
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			errs[i] = do(i)
		}
	}
	var helping sync.WaitGroup
	for range n - 1 {
		if !t.helpers.TryAcquire(1) {
			break
		}
		helping.Go(func() {
			defer t.helpers.Release(1)
			work()
		})
	}
	work()
	helping.Wait()
	return errors.Join(errs...)
}

func (tr *track) see(s *sighting, f *codecs.Frame) {
	swapped := s.vouches() && tr.looks.swapped(s.thumbnail, f.PTS)
	if swapped || tr.replaced {
		tr.id = 0
	}
	tr.last = s
	tr.seen = f.PTS
	tr.visible = true
}

// taken reports whether a face of the current frame is already at this place.
func (t *tracker) taken(box codecs.Box) bool {
	return slices.ContainsFunc(t.tracks, func(tr *track) bool { return tr.visible && face.Same(tr.last.box, box) })
}

func whole(f *codecs.Frame) codecs.Box { return codecs.Box{W: float64(f.Width), H: float64(f.Height)} }

// inside reports whether enough of a face is in the frame to go on with it.
func inside(box codecs.Box, f *codecs.Frame) bool {
	return box.Intersect(whole(f)).Area() > 0.25*min(box.Area(), whole(f).Area())
}

// confirm holds each mesh in the searched parts of a frame to what the search found, since a mesh can slide
// off a face and still score well. A mesh with no face under it is fitted afresh, or given up.
func (t *tracker) confirm(lead lead) error {
	f := lead.frame
	for _, tr := range t.tracks {
		box := tr.last.box
		under := func(d face.Detection) bool { return d.Box.IoU(box) > 0.5 }
		searched := slices.ContainsFunc(lead.searched, func(part codecs.Box) bool { return part.Intersect(box).Area() > 0 })
		if !tr.visible || tr.last.fit == nil || !searched || slices.ContainsFunc(lead.found, under) {
			continue
		}
		d, err := look(t.networks, f.Picture, tr.last)
		if err != nil {
			return err
		} else if d != nil && under(*d) {
			continue
		}
		tr.visible = false
		tr.last.fit = nil
		if d != nil && !t.taken(d.Box) {
			s, err := examine(t.networks, f.Picture, *d)
			if err != nil {
				return err
			}
			tr.see(s, f)
		}
	}
	return nil
}

// admit gives each face that a search found, and that has no track, a hidden one nearby or a new one.
func (t *tracker) admit(f *codecs.Frame, found []face.Detection) error {
	for _, d := range found {
		if !inside(d.Box, f) || t.taken(d.Box) || !t.filter.Zones.allow(d.Box.Centre(), f) {
			continue
		}
		s, err := verify(t.networks, f.Picture, d)
		if err != nil {
			return err
		}
		if s == nil || t.taken(s.box) {
			continue
		}
		tr := t.nearestHidden(s.box)
		if tr == nil {
			tr = &track{}
			t.tracks = append(t.tracks, tr)
		}
		tr.see(s, f)
	}
	return nil
}

// nearestHidden returns the hidden track of about this size that was last seen closest to the box,
// if that is within the size of a face.
func (t *tracker) nearestHidden(box codecs.Box) (nearest *track) {
	side := math.Sqrt(box.Area())
	reach := side
	for _, tr := range t.tracks {
		growth, distance := side/math.Sqrt(tr.last.box.Area()), tr.last.box.Centre().Distance(box.Centre())
		if !tr.visible && growth > 1/1.5 && growth < 1.5 && distance < reach {
			nearest, reach = tr, distance
		}
	}
	return nearest
}

// report gives a frame the faces that are in view and that the filter lets through.
func (t *tracker) report(f *codecs.Frame) error {
	var shown []*sighting
	for _, tr := range t.tracks {
		s := tr.last
		if !tr.visible || max(s.box.W, s.box.H) < t.filter.MinFace || !t.filter.Zones.allow(s.box.Centre(), f) {
			continue
		}
		if tr.id == 0 {
			t.ids++
			tr.id = t.ids
			if f.Live { // A file is read from its start in each epoch, and so counts the same tracks again.
				tr.id |= f.Epoch << 32
			}
		}
		shown = append(shown, s)
		f.Faces = append(f.Faces, codecs.Face{Track: tr.id, Person: tr.id, Box: s.box.Intersect(whole(f)), Score: s.score})
	}
	if len(shown) > codecs.MaxFaces {
		return fmt.Errorf("the frame has more than the limit of %d faces", codecs.MaxFaces)
	}
	return t.each(len(shown), func(i int) error { return t.cut(&f.Faces[i], shown[i], f.Picture) })
}

// cut gives a face its mesh, and the views of it that the later stages read.
func (t *tracker) cut(found *codecs.Face, s *sighting, p *codecs.Picture) error {
	if s.fit == nil {
		return nil
	}
	found.Mesh = s.fit.Mesh
	found.Eyes = s.fit.Eyes
	found.Mouth = s.fit.Mouth
	for _, cut := range t.cuts {
		if err := cut(p, found); err != nil {
			return err
		}
	}
	return nil
}
