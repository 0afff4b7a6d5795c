package detect

import (
	"encoding/csv"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/models/imaging"
	"mien/stages/decode"
)

// recall counts the faces that a search finds, and those of them that a glance finds too.
type recall struct{ searched, glanced int }

func (r *recall) add(glanced bool) {
	r.searched++
	if glanced {
		r.glanced++
	}
}

func (r recall) share() float64 { return float64(r.glanced) / float64(r.searched) }
func (r recall) String() string { return fmt.Sprintf("%d of %d", r.glanced, r.searched) }

// recalls keeps the faces whose eyes and mouth show apart from the others, which are mostly profiles.
type recalls struct{ whole, others recall }

func (r recalls) String() string {
	return fmt.Sprintf("%s whole faces, and %s others", r.whole, r.others)
}

// verified returns the faces among some detections, each of which would start a track.
func (s studio) verified(f *codecs.Frame, detections []face.Detection) (found sightings) {
	for _, d := range detections {
		sighting, err := verify(s.detector.networks, f.Picture, d)
		require.NoError(s, err)
		found.add(sighting, f)
	}
	return found
}

// compare adds what a search and a glance find in a frame.
func (s studio) compare(f *codecs.Frame, sum *recalls) {
	parts, smallest := []codecs.Box{whole(f)}, Filter{}.Smallest(f)
	searched, err := search(s.detector.networks, f, parts, smallest)
	require.NoError(s, err)
	detections, err := glance(s.detector.networks, f, parts, smallest)
	require.NoError(s, err)
	glanced := s.verified(f, detections)
	for _, one := range s.verified(f, searched) {
		if one.vouchesWhole() {
			sum.whole.add(glanced.taken(one.box))
		} else {
			sum.others.add(glanced.taken(one.box))
		}
	}
}

// compareIn compares frames of a file as often as a stream would glance. Each is shrunk by a factor, and dimmed by a gain.
func (s studio) compareIn(name string, shrunk, gain float64, sum *recalls) {
	s.eachFrame(name, decode.Selection{FPS: 1 / glanceEvery}, func(f *codecs.Frame) {
		defer f.DropPicture()
		centre := whole(f).Centre()
		toFrame := codecs.Shift(-centre.X, -centre.Y).Then(codecs.Scaling(shrunk, shrunk)).Then(codecs.Shift(centre.X, centre.Y))
		view, err := viewOf(f.Picture, toFrame, f.Width, f.Height)
		require.NoError(s, err)
		imaging.Relight(view[0], 1, gain)
		s.compare(view.frame(f.PTS), sum)
	})
}

// named returns the names of the files in a folder of the data sets that match a regular expression.
func (s studio) named(folder, pattern string) (names []string) {
	paths, err := filepath.Glob(kit.Data(s, folder) + "/*")
	require.NoError(s, err)
	for _, path := range paths {
		if regexp.MustCompile(pattern).MatchString(filepath.Base(path)) {
			names = append(names, filepath.Join(folder, filepath.Base(path)))
		}
	}
	require.NotEmpty(s, names)
	return names
}

func TestGlanceFindsTheSmallFacesOfAGroup(t *testing.T) {
	s := newStudio(t)
	f, err := decode.OneFrame(t.Context(), kit.Sample(t, kit.Group), 0)
	require.NoError(t, err)
	defer f.DropPicture()
	spots, err := spot(s.detector.networks, f, []codecs.Box{whole(f)}, Filter{}.Smallest(f), nearSmallest(f))
	require.NoError(t, err)
	found, err := lookAtEach(s.detector.networks, f.Picture, spots)
	require.NoError(t, err)
	require.Len(t, s.verified(f, found), 5)
}

// The spotter was trained on none of these people, and none of these files chose its thresholds. Faces are shrunk,
// since a glance leaves the large ones to the detector.
func TestGlanceFindsWhatASearchFinds(t *testing.T) {
	kit.NeedLong(t)
	s := newStudio(t)
	const clips = `^(five-faces|two-children|face-then-none|talker-[23])`
	for _, set := range []struct {
		name   string
		files  []string
		shrunk float64
		least  float64
	}{
		{"clips", s.named("videos", clips), 1, 0.9},
		{"clips at half the size, where five faces are below the default size", s.named("videos", clips), 2, 0.6},
		{"dlib's group photos", s.named("dlib-faces", `\.jpg$`), 1, 0.97},
		{"Pointing'04 at a fifth of the size", s.named("pointing04", `^person0[5-8].*\.jpg$`), 5, 0.97},
	} {
		var sum recalls
		for _, name := range set.files {
			s.compareIn(name, set.shrunk, 1, &sum)
		}
		t.Logf("%s: %s", set.name, sum)
		require.Greater(t, sum.whole.share(), set.least, set.name)
	}
}

func TestGlanceFindsDimFacesOfEachGroup(t *testing.T) {
	kit.NeedLong(t)
	s := newStudio(t)
	subjects, err := csv.NewReader(strings.NewReader(kit.Read(t, kit.Data(t, "london/subjects.csv")))).ReadAll()
	require.NoError(t, err)
	for _, gain := range []float64{1, 0.25} {
		groups := map[string]*recalls{}
		for _, subject := range subjects[1:] {
			group := subject[3]
			if groups[group] == nil {
				groups[group] = new(recalls)
			}
			s.compareIn(s.named("london/neutral", "^"+subject[0])[0], 7, gain, groups[group])
		}
		for group, sum := range groups {
			t.Logf("%s, at %g of the light: %s", group, gain, sum)
			require.Greater(t, sum.whole.share(), 0.9, group)
		}
	}
}
