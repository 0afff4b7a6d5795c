package detect

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/stages"
	"mien/stages/decode"
)

// These tests score the tracker on real faces whose identity is known. With -v they print the figures of
// docs/people.md.

// rates are frames a second. The first stands for a clip's own.
var rates = []float64{30, 10, 5}

// truth is a face in a frame. One that is partly hidden need not be found.
type truth struct {
	who    int
	centre codecs.Point
	reach  float64
	needed bool
}

// viewing is a stream that is being scored.
type viewing struct {
	stage stages.Stage
	// found has the track of each face that was found on someone, by who that was, and person each track's last person.
	found  map[int][]int64
	person map[int64]int64
	// missed counts the needed faces that were not found, and stray the faces found on nobody.
	missed, stray int
}

func (s studio) newViewing() *viewing {
	stage := s.detector.Stream(Filter{Remember: math.Inf(1)})
	return &viewing{stage: stage, found: map[int][]int64{}, person: map[int64]int64{}}
}

// show analyses a frame, and matches its faces to the true ones.
func (v *viewing) show(f *codecs.Frame, truths ...truth) {
	v.stage.Process([]*codecs.Frame{f})
	v.stage.Process(nil)
	nearness := make([][]float64, len(truths))
	for i, want := range truths {
		for _, got := range f.Faces {
			nearness[i] = append(nearness[i], want.reach-want.centre.Distance(got.Box.Centre()))
			if want.needed && nearness[i][len(nearness[i])-1] > 0 { // It hides the others.
				nearness[i][len(nearness[i])-1] += want.reach
			}
		}
	}
	v.stray += len(f.Faces)
	for i, j := range assign(nearness) {
		if j != unpaired {
			v.found[truths[i].who] = append(v.found[truths[i].who], f.Faces[j].Track)
			v.person[f.Faces[j].Track] = f.Faces[j].Person
			v.stray--
		} else if truths[i].needed {
			v.missed++
		}
	}
}

// marks are those of Ristani and others (2016), with people for ids.
type marks struct {
	// right counts the faces that have their own id, under the best pairing of ids and true people.
	right, found, missed, stray int
	switches, tracks, people    int
	// merged counts the faces whose id is mostly on someone else.
	merged int
	// counted is the clips, of so many, in which the number of people is right.
	counted, clips int
}

func (v *viewing) marks() marks {
	ids := slices.Compact(slices.Sorted(maps.Values(v.person)))
	m := marks{missed: v.missed, stray: v.stray, tracks: len(v.person), people: len(ids), clips: 1}
	var shared [][]float64
	for _, tracks := range v.found {
		counts := make([]float64, len(ids))
		for i, track := range tracks {
			counts[slices.Index(ids, v.person[track])]++
			if i > 0 && v.person[track] != v.person[tracks[i-1]] {
				m.switches++
			}
		}
		m.found += len(tracks)
		shared = append(shared, counts)
	}
	for i, j := range assign(shared) {
		if j != unpaired {
			m.right += int(shared[i][j])
		}
	}
	m.merged = m.found
	for j := range ids {
		m.merged -= int(slices.MaxFunc(shared, func(a, b []float64) int { return int(a[j] - b[j]) })[j])
	}
	if len(ids) == len(v.found) {
		m.counted = 1
	}
	return m
}

func (m *marks) add(other marks) {
	*m = marks{
		m.right + other.right, m.found + other.found, m.missed + other.missed, m.stray + other.stray,
		m.switches + other.switches, m.tracks + other.tracks, m.people + other.people, m.merged + other.merged,
		m.counted + other.counted, m.clips + other.clips,
	}
}

func (m marks) idf1() float64 { return 2 * float64(m.right) / float64(2*m.found+m.missed+m.stray) }

func (m marks) String() string {
	return fmt.Sprintf("IDF1 %.3f, %d switches, %d tracks, %d people, right in %d of %d clips; "+
		"%d faces, %d merged, %d missed, %d stray",
		m.idf1(), m.switches, m.tracks, m.people, m.counted, m.clips, m.found, m.merged, m.missed, m.stray)
}

// perform plays a scene to a viewing for each rate.
func (s studio) perform(scene func(float64) shot, backdrops []yuv, cast []performer, rates []float64) (all []marks) {
	const full = 30
	var viewings []*viewing
	for range rates {
		viewings = append(viewings, s.newViewing())
	}
	random := rand.New(rand.NewPCG(1, 1))
	for index := 0; index < sceneSeconds*full; index += int(full / rates[0]) {
		pts := float64(index) / full
		shot := scene(pts)
		var truths []truth
		for i, r := range shot.roles {
			if share := shot.inView(i); share > 0 {
				truths = append(truths, truth{r.who, codecs.Point{X: r.x, Y: r.y}, 0.6 * cutFace, share > 0.9})
			}
		}
		picture := shot.draw(backdrops, cast, pts, random)
		for i, rate := range rates {
			if index%int(full/rate) == 0 {
				viewings[i].show(picture.frame(pts), truths...)
			}
		}
	}
	for _, v := range viewings {
		all = append(all, v.marks())
	}
	return all
}

// watch scores a real clip. Nobody has marked which of its faces can be seen, so only their ids count.
func (s studio) watch(name string, places []codecs.Point, rate float64) marks {
	v := s.newViewing()
	s.eachFrame("videos/"+name, decode.Selection{FPS: rate}, func(f *codecs.Frame) {
		width, height := float64(f.Width), float64(f.Height)
		var truths []truth
		for who, place := range places {
			reach := []float64{0.17, 0.08}[len(places)/5] * width
			truths = append(truths, truth{who, codecs.Point{X: place.X * width, Y: place.Y * height}, reach, false})
		}
		v.show(f, truths...)
	})
	v.stray = 0
	return v.marks()
}

// score returns the marks of a half at each rate.
func (s studio) score(h half, rates []float64) []marks {
	totals := make([]marks, len(rates))
	note := func(name string, i int, m marks) {
		totals[i].add(m)
		if m.idf1() < 0.93 || m.counted == 0 {
			s.Logf("%s at %.0f: %s", name, rates[i], m)
		}
	}
	backdrops := s.backdrops()
	for _, names := range h.casts {
		var cast []performer
		for _, name := range names {
			cast = append(cast, s.performer(name))
		}
		for _, scene := range slices.Sorted(maps.Keys(scenes)) {
			for i, m := range s.perform(scenes[scene], backdrops, cast, rates) {
				note(scene+" with "+names[0], i, m)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(h.clips)) {
		for i, rate := range rates {
			note(name, i, s.watch(name, h.clips[name], rate))
		}
	}
	for i, total := range totals {
		s.Logf("in all at %.0f: %s", rates[i], total)
	}
	return totals
}

func TestIdsHoldInScriptedScenes(t *testing.T) {
	total := newStudio(t).score(half{casts: choosing.casts[:1]}, []float64{10})[0]
	require.GreaterOrEqual(t, total.idf1(), 0.93)
	require.Less(t, total.merged, total.found/100)
}

// onEachHalf runs a long trial.
func onEachHalf(t *testing.T, trial func(*testing.T, half)) {
	kit.NeedLong(t)
	t.Run("choosing", func(t *testing.T) { trial(t, choosing) })
	t.Run("reported", func(t *testing.T) { trial(t, reported) })
}

func TestTrialIdsHold(t *testing.T) {
	onEachHalf(t, func(t *testing.T, h half) {
		for i, total := range newStudio(t).score(h, rates) {
			require.GreaterOrEqual(t, total.idf1(), []float64{0.95, 0.95, 0.9}[i])
		}
	})
}

// photo returns one of the London Set at 360 lines.
func (s studio) photo(name string) yuv {
	f, err := decode.OneFrame(s.Context(), kit.Data(s, "london/"+name), 0)
	require.NoError(s, err)
	defer f.DropPicture()
	zoom := float64(f.Height) / frameHeight
	view, err := viewOf(f.Picture, codecs.Scaling(zoom, zoom), frameHeight, frameHeight)
	require.NoError(s, err)
	return view
}

// slides shows photos in turn, and returns the person on each.
func (s studio) slides(photos ...yuv) (people []int64) {
	const each = 3 // frames
	v := s.newViewing()
	for i := range each * len(photos) {
		centre := codecs.Point{X: frameHeight / 2, Y: frameHeight / 2}
		v.show(photos[i/each].frame(float64(i)/fps), truth{i / each, centre, frameHeight / 4, true})
	}
	for i := range photos {
		require.NotEmpty(s, v.found[i])
		people = append(people, v.person[v.found[i][len(v.found[i])-1]])
	}
	return people
}

func TestTrialCutsBetweenPhotos(t *testing.T) {
	onEachHalf(t, func(t *testing.T, h half) {
		s := newStudio(t)
		names := s.londoners()
		var count, same, other float64
		for i := h.londoner; i < len(names); i += 2 {
			neutral := s.photo("neutral/" + names[i])
			count++
			if people := s.slides(neutral, s.photo("smiling/"+names[i])); people[0] == people[1] {
				same++
			}
			if people := s.slides(neutral, s.photo("neutral/"+names[(i+2)%len(names)])); people[0] != people[1] {
				other++
			}
		}
		t.Logf("of %.0f people, %.0f stay the same as they smile, and %.0f give way to another", count, same, other)
		require.GreaterOrEqual(t, min(same, other)/count, 0.95)
	})
}

// TestTrialStrangersInheritNoId has someone duck, and another come up in their place a second later.
func TestTrialStrangersInheritNoId(t *testing.T) {
	onEachHalf(t, func(t *testing.T, h half) {
		s := newStudio(t)
		backdrops, names := s.backdrops(), s.londoners()
		var pairs, inherited float64
		for i := h.londoner; i < len(names); i += 2 {
			first := s.stills(1, "london/neutral/"+names[i])
			second := s.stills(1, "london/neutral/"+names[(i+2)%len(names)])
			m := s.perform(scenes["stranger"], backdrops, []performer{1: first, 3: second}, []float64{30})[0]
			pairs++
			if m.merged > m.found/20 {
				inherited++
			}
		}
		t.Logf("of %.0f people, %.0f inherit the id of the one before", pairs, inherited)
		require.LessOrEqual(t, inherited/pairs, 0.1)
	})
}

// TestTrialCrowdIsCounted shows people in turn, and then again as they smile. A half has only 51 people, so the
// crowd of the reported half takes nine from the other.
func TestTrialCrowdIsCounted(t *testing.T) {
	onEachHalf(t, func(t *testing.T, h half) {
		s := newStudio(t)
		subjects, err := csv.NewReader(strings.NewReader(kit.Read(t, kit.Data(t, "london/subjects.csv")))).ReadAll()
		require.NoError(t, err)
		subjects = subjects[1:]
		var crowd [][]string
		for i, subject := range subjects {
			if i%2 == h.londoner || h.londoner == 1 && i < 18 {
				crowd = append(crowd, subject)
			}
		}
		var photos []yuv
		for _, folder := range []string{"neutral/", "smiling/"} {
			for _, subject := range crowd {
				photos = append(photos, s.photo(folder+subject[0]+".jpg"))
			}
		}
		people := s.slides(photos...)
		size, merged, split := map[string]int{}, map[string]int{}, map[string]int{}
		for i, subject := range crowd {
			own := []int64{people[i], people[i+len(crowd)]}
			others := slices.Concat(people[:i], people[i+1:i+len(crowd)], people[i+len(crowd)+1:])
			for _, group := range subject[2:4] {
				size[group]++
				if slices.Contains(others, own[0]) || slices.Contains(others, own[1]) {
					merged[group]++
				} else if own[0] != own[1] {
					split[group]++
				}
			}
		}
		count := len(slices.Compact(slices.Sorted(slices.Values(people))))
		t.Logf("%d people are counted as %d; of %v, merged are %v, and split %v", len(crowd), count, size, merged, split)
		require.GreaterOrEqual(t, float64(count), 0.95*float64(len(crowd)))
		require.LessOrEqual(t, float64(count), 1.1*float64(len(crowd)))
	})
}
