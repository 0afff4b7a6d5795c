package detect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"mien/codecs"
	"mien/stages"
)

// tracker follows the faces in one epoch of one stream, in order, after its scout.
type tracker struct {
	networks Networks
	filter   Filter
	cuts     []stages.Cut
	// helpers lends the right to use another core, when one is idle.
	helpers *semaphore.Weighted
	tracks  []*track
	people  people
	ids     int64
	// pts is that of the last frame, and step the seconds between the last two.
	pts, step float64
	// onlooker may be nil.
	onlooker Onlooker
	surveyor surveyor
}

// process gives each frame its faces, and releases its picture.
func (t *tracker) process(leads []lead) {
	survey := func(f *codecs.Frame) ([]codecs.SeenFace, error) { return t.surveyor.survey(f, t.tracks) }
	for _, lead := range leads {
		if err := t.analyse(lead); err != nil {
			lead.frame.Fail(err)
		}
		if len(lead.searched) > 0 {
			t.surveyor.found = lead.found
		}
		if t.onlooker != nil {
			t.onlooker(lead.frame, survey)
		}
		lead.frame.DropPicture()
	}
}

func (t *tracker) analyse(lead lead) error {
	if lead.err != nil {
		return lead.err
	}
	f := lead.frame
	t.prepare(lead)
	found, err := t.sight(lead)
	if err != nil {
		return err
	}
	if err := t.sign(found, f); err != nil {
		return err
	}
	t.associate(found, f)
	t.identify()
	return t.report(f)
}

// prepare ends the tracks that cannot go on into a frame, and forgets the people whose time is up.
func (t *tracker) prepare(lead lead) {
	f := lead.frame
	step := f.PTS - t.pts
	outage := t.step > 0 && step > codecs.LongestHidden+2*t.step
	t.pts = f.PTS
	t.step = step
	t.tracks = slices.DeleteFunc(t.tracks, func(tr *track) bool {
		return lead.change == total || outage || !tr.visible && f.PTS-tr.motion.pts > codecs.LongestHidden
	})
	for _, tr := range t.tracks {
		tr.replaced = lead.change == sudden && tr.visible && lead.scene.replaced(tr.last.box, f)
	}
	t.people.forget(f.PTS, func(p *person) bool {
		return slices.ContainsFunc(t.tracks, func(tr *track) bool { return tr.person == p })
	})
}

// sign gives a signature to each clear sighting that is in any doubt, or whose track is due another view.
func (t *tracker) sign(found sightings, f *codecs.Frame) error {
	wanted := slices.DeleteFunc(slices.Clone(found), func(s *sighting) bool {
		return s.from != nil && s.from.continuesTo(s) && !s.from.due(f.PTS)
	})
	return t.each(len(wanted), func(i int) (err error) {
		wanted[i].view, err = appearanceOf(t.networks, f.Picture, wanted[i])
		return err
	})
}

// associate gives the sightings to the tracks, in one assignment. One that is left over starts a track.
func (t *tracker) associate(found sightings, f *codecs.Frame) {
	// A face whose place has changed suddenly may be that of anyone who is absent, or whose place has changed too.
	candidates := max(len(t.people.known)-len(found), 0)
	for _, tr := range t.tracks {
		if tr.replaced {
			candidates++
		}
	}
	recognised := recognisedAmong(candidates)
	scores := make([][]float64, len(found))
	for i, s := range found {
		scores[i] = make([]float64, len(t.tracks))
		for j, tr := range t.tracks {
			scores[i][j] = tr.score(s, f.PTS, recognised)
		}
	}
	pairs := assign(scores)
	var ousted []*track
	for j, tr := range t.tracks {
		if slices.Contains(pairs, j) {
			continue
		}
		if slices.ContainsFunc(found, tr.oustedBy) {
			ousted = append(ousted, tr)
		}
		tr.visible = false
	}
	for i, j := range pairs {
		if j == unpaired {
			j = len(t.tracks)
			t.tracks = append(t.tracks, newTrack(found[i], f.PTS))
		}
		t.tracks[j].see(found[i], f)
	}
	t.tracks = slices.DeleteFunc(t.tracks, func(tr *track) bool { return slices.Contains(ousted, tr) })
}

// identify learns the frame's views, and finds out which tracks show people who were seen before.
func (t *tracker) identify() {
	// A track is compared with everyone for so many seconds from its first view. Each try risks a wrong match.
	const trial = 20
	var newcomers []*track
	for _, tr := range t.tracks {
		if !tr.visible || tr.last.view == nil {
			continue
		}
		t.people.learn(tr.person, *tr.last.view)
		tr.settles = min(tr.settles, t.pts+trial)
		if t.pts < tr.settles {
			newcomers = append(newcomers, tr)
		}
	}
	for i, known := range t.people.recognise(newcomers) {
		if known == nil {
			continue
		}
		// The person's hidden track, if there is one, is not coming back.
		t.tracks = slices.DeleteFunc(t.tracks, func(tr *track) bool { return tr.person == known })
		t.people.merge(known, newcomers[i].person)
		newcomers[i].person = known
		newcomers[i].settles = t.pts
	}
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

// report gives a frame the faces that are in view and that the filter lets through.
func (t *tracker) report(f *codecs.Frame) error {
	var shown []*sighting
	for _, tr := range t.tracks {
		s := tr.last
		if !tr.visible || !t.filter.allows(s.box, f) {
			if tr.id != 0 && f.PTS-tr.reported > codecs.LongestHidden { // To the later stages, it has ended.
				tr.id = 0
				tr.settles = f.PTS
			}
			continue
		}
		if tr.id == 0 {
			tr.id = t.nextID(f)
		}
		tr.reported = f.PTS
		tr.person.id = cmp.Or(tr.person.id, tr.id)
		shown = append(shown, s)
		f.Faces = append(f.Faces, codecs.Face{
			Track: tr.id, Person: tr.person.id, Box: s.box.Intersect(whole(f)), Score: s.score,
		})
	}
	if len(shown) > codecs.MaxFaces {
		return fmt.Errorf("the frame has more than the limit of %d faces", codecs.MaxFaces)
	}
	return t.each(len(shown), func(i int) error { return t.cut(&f.Faces[i], shown[i], f.Picture) })
}

func (t *tracker) nextID(f *codecs.Frame) int64 {
	t.ids++
	if f.Live { // A file is read from its start in each epoch, and so counts the same tracks again.
		return f.Epoch<<32 | t.ids
	}
	return t.ids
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
