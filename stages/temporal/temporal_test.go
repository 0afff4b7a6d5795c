package temporal

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
	"mien/stages"
)

var settings = Settings{Window: 2 * time.Second}

// person is a good face with this probability of happiness, whose head sways.
func person(track int64, pts, happy float64) codecs.Face {
	return codecs.Face{
		Track: track, Box: codecs.Box{W: 100, H: 100}, Quality: 1, Pose: &codecs.Pose{Yaw: float32(10 * math.Sin(4*pts))},
		Landmarks: make(codecs.Floats, 2*codecs.LandmarkPoints), Units: make(codecs.Floats, len(codecs.Units)),
		Probabilities: codecs.Floats{float32(1 - happy), float32(happy), 0},
	}
}

type result struct {
	stream   *stream
	faces    []codecs.Face
	tracks   []codecs.Track
	episodes []codecs.Episode
	windows  []codecs.Window
}

func newResult(s Settings) *result {
	stage, _ := open(&s, stages.Plan{Run: codecs.Run{Labels: []string{"neutral", "happiness", "sadness"}}})
	return &result{stream: stage.(*stream)}
}

func (r *result) read(f *codecs.Frame) {
	r.stream.Process([]*codecs.Frame{f})
	r.faces = append(r.faces, f.Faces...)
	r.tracks = append(r.tracks, f.Tracks...)
	r.episodes = append(r.episodes, f.Episodes...)
	if f.Window != nil {
		r.windows = append(r.windows, *f.Window)
	}
}

func play(s Settings, fps, seconds float64, end bool, scene func(pts float64) []codecs.Face) *result {
	r := newResult(s)
	for i := range int(seconds*fps) + 1 {
		f := &codecs.Frame{PTS: float64(i) / fps}
		if end && i == int(seconds*fps) {
			f.End = &codecs.Outcome{Status: codecs.Complete}
		} else {
			f.Faces = scene(f.PTS)
		}
		r.read(f)
	}
	return r
}

// smile rises to 0.95 at its apex, and is above onset for so many seconds.
func smile(pts, apex, seconds float64) float64 {
	return max(0.95-(0.95-onset)*math.Abs(pts-apex)/(seconds/2), 0.01)
}

func TestEpisodeIsTheSameAtAnyRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fps, length := rapid.Float64Range(10, 60).Draw(t, "fps"), rapid.SampledFrom([]float64{0.3, 0.7, 3}).Draw(t, "length")
		r := play(settings, fps, 8, true, func(pts float64) []codecs.Face { return []codecs.Face{person(1, pts, smile(pts, 4, length))} })
		require.Len(t, r.episodes, 1)
		e := r.episodes[0]
		require.InDeltaSlice(t, []float64{4 - length/2, 4, 4 + length/2}, []float64{e.Start, e.Apex, e.End}, 0.6/fps)
		require.Equal(t, length <= micro, e.Micro)
	})
}

func TestPoorOrSpeakingFaceStartsNoEpisode(t *testing.T) {
	for _, spoil := range []func(*codecs.Face, float64){
		func(f *codecs.Face, _ float64) { f.Quality = 0.2 },
		func(f *codecs.Face, pts float64) { part(f, syllables(pts, 4)) },
	} {
		require.Empty(t, play(settings, 30, 4, true, func(pts float64) []codecs.Face {
			f := person(1, pts, smile(pts, 2, 0.3))
			spoil(&f, pts)
			return []codecs.Face{f}
		}).episodes)
	}
}

func TestEndOfATrackClosesItsEpisodeAndFreesIt(t *testing.T) {
	r := play(settings, 10, 100, false, func(pts float64) []codecs.Face { return []codecs.Face{person(int64(pts), pts, 0.9)} })
	require.Len(t, r.episodes, 99)
	require.LessOrEqual(t, len(r.stream.tracks), 4)
}

func TestLandmarksStandStillAndKeepUp(t *testing.T) {
	place := func(pts float64) float64 { return 150 * max(pts-2, 0) }
	faces := play(settings, 30, 3, true, func(pts float64) []codecs.Face {
		f := person(1, pts, 0)
		f.Landmarks[0] = float32(place(pts) + 0.3*math.Cos(30*math.Pi*pts))
		return []codecs.Face{f}
	}).faces
	for i, f := range faces[30:] {
		tolerance := 0.15
		if i >= 30 {
			tolerance = 1 // of 5 pixels a frame
		}
		require.InDelta(t, place(float64(30+i)/30), f.Landmarks[0], tolerance)
	}
}

func TestWindowsNeedPeopleWhoAreThereTogether(t *testing.T) {
	scene := func(pts float64) []codecs.Face {
		if pts < 3 { // one person, whose track keeps breaking
			return []codecs.Face{person(int64(2*pts), pts, 0.9)}
		}
		return []codecs.Face{person(10, pts, 0.25), person(11, pts, 0.75)}
	}
	all, private := play(settings, 10, 5, true, scene), settings
	require.Len(t, all.windows, 3)
	require.Equal(t, 4, all.windows[0].Tracks)
	require.InDelta(t, 5, all.windows[2].End, 1e-9)

	private.AggregatesOnly = 2
	r := play(private, 10, 5, true, scene)
	require.Empty(t, r.faces)
	require.Empty(t, r.episodes)
	require.Len(t, r.windows, 2)
	require.InDelta(t, 2, *r.windows[0].Usable, 1e-9, "two people for a second")
	r.windows[0].Usable = nil
	r.windows[0].People = nil
	require.Equal(t, codecs.Window{Start: 2, End: 4, Tracks: 2, Means: codecs.Floats{0.5, 0.5, 0}}, r.windows[0])
}

func TestPicturesDoNotMakeUpTheNumberOfPeople(t *testing.T) {
	picture := func(track int64) codecs.Face { return person(track, 0, 0.1) }
	private := Settings{Window: 500 * time.Millisecond, AggregatesOnly: 3}
	beside := func(pts float64) []codecs.Face { return []codecs.Face{picture(1), picture(2), person(3, pts, 0.9)} }
	require.Empty(t, play(private, 10, 8, true, beside).windows)

	returning := func(pts float64) []codecs.Face { // Each new track of a picture starts a new trial.
		return []codecs.Face{picture(10 + int64(pts)), picture(50 + int64(pts)), person(3, pts, 0.9)}
	}
	require.Empty(t, play(private, 10, 8, true, returning).windows)

	three := func(pts float64) []codecs.Face {
		return []codecs.Face{person(1, pts, 0.1), person(2, pts, 0.1), person(3, pts, 0.9)}
	}
	require.Len(t, play(private, 10, 8, true, three).windows, 16)
	require.Len(t, play(private, 10, 0.1, true, beside).windows, 1, "in a photo nobody moves")
}

func TestShapeOnTheWayToAnotherExpressionIsNoMicroExpression(t *testing.T) {
	for sadness, episodes := range map[float32]int{0.05: 1, 0.34: 0} {
		r := play(settings, 30, 4, true, func(pts float64) []codecs.Face {
			f := person(1, pts, 0)
			if math.Abs(pts-2) < 0.1 {
				f.Probabilities = codecs.Floats{0.45 - sadness, 0.55, sadness}
			}
			return []codecs.Face{f}
		})
		require.Len(t, r.episodes, episodes)
	}
}

// crowd is a scene in which people come and go, and smile at their own times.
func crowd(pts float64) (faces []codecs.Face) {
	for seat := range int64(3) {
		length := 1.3 + float64(seat)
		if math.Mod(pts, length) < 0.8*length {
			faces = append(faces, person(1000*seat+int64(pts/length), pts, smile(math.Mod(pts, length), length/2, 1)))
		}
	}
	return faces
}

func TestUnfinishedRowsAreThoseOfAnEndAtThatFrame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := Settings{Window: 7 * time.Second, AggregatesOnly: rapid.SampledFrom([]int{0, 2}).Draw(t, "people")}
		frames := rapid.IntRange(2, 200).Draw(t, "frames")
		camera := newResult(s)
		var last *codecs.Frame
		for i := range frames {
			last = &codecs.Frame{PTS: float64(i) / 10, Faces: crowd(float64(i) / 10), Live: true}
			camera.read(last)
		}
		if rows := last.Unfinished; rows != nil {
			camera.episodes = append(camera.episodes, rows.Episodes...)
			camera.windows = append(camera.windows, *rows.Window)
		}
		file := play(s, 10, (float64(frames)+0.5)/10, true, crowd)
		require.Equal(t, file.episodes, camera.episodes)
		require.Equal(t, file.windows, camera.windows)
	})
}

func TestFileThatStopsEarlyClosesNothing(t *testing.T) {
	for _, live := range []bool{false, true} {
		r := play(settings, 10, 1.5, false, func(pts float64) []codecs.Face { return []codecs.Face{person(1, pts, 0.9)} })
		r.read(&codecs.Frame{End: &codecs.Outcome{Status: codecs.Interrupted}, Live: live})
		require.Equal(t, live, len(r.episodes) == 1)
		require.Equal(t, live, len(r.windows) == 1)
	}
}

func TestLongWindowKeepsFewGroupsAndCountsEachTrackOnce(t *testing.T) {
	r := play(Settings{Window: time.Hour}, 10, 300, true, crowd)
	require.Less(t, len(r.stream.windows[0].groups), 40)
	tracks := map[int64]bool{}
	var happiness float64
	for _, f := range r.faces {
		tracks[f.Track] = true
		happiness += float64(f.Probabilities[1]) / float64(len(r.faces))
	}
	require.Equal(t, len(tracks), r.windows[0].Tracks)
	require.InDelta(t, happiness, r.windows[0].Means[1], 1e-6)
}

func TestWindowsCountUsableFacesAlone(t *testing.T) {
	r := play(settings, 10, 4, true, func(pts float64) []codecs.Face {
		poor := person(1, pts, 0.9)
		poor.Quality = 0.3
		if pts < 2 {
			return []codecs.Face{poor}
		}
		return []codecs.Face{poor, person(2, pts, 0.25)}
	})
	require.Equal(t, codecs.Window{End: 2, Usable: new(0.0), People: new(int64(1))}, r.windows[0])
	require.Equal(t, 1, r.windows[1].Tracks)
	require.Equal(t, codecs.Floats{0.75, 0.25, 0}, r.windows[1].Means)
}

func TestRollOfAnUpsideDownFaceStaysNear180(t *testing.T) {
	r := play(settings, 30, 2, true, func(pts float64) []codecs.Face {
		f := person(1, pts, 0)
		f.Pose.Roll = float32(math.Remainder(180+3*math.Sin(9*pts), 360))
		return []codecs.Face{f}
	})
	for _, f := range r.faces {
		require.InDelta(t, 178.5, math.Abs(float64(f.Pose.Roll)), 1.501)
	}
}

func TestEachTrackGetsOneRowWithItsLastPerson(t *testing.T) {
	scene := func(pts float64) []codecs.Face {
		face := person(1, pts, 0)
		face.Person = 1
		switch {
		case pts > 1 && pts <= 2:
			face.Quality = 0.1
		case pts > 3 && pts < 4:
			return nil
		case pts >= 4:
			face.Track = 2
			face.Person = map[bool]int64{true: 2, false: 1}[pts < 5]
		}
		return []codecs.Face{face}
	}
	want := []codecs.Track{
		{ID: 1, Person: 1, Start: 0, End: 3, Frames: 13, Usable: 2},
		{ID: 2, Person: 1, Start: 4, End: 7.75, Frames: 16, Usable: 3.75},
	}
	require.Equal(t, want, play(settings, 4, 8, true, scene).tracks)

	camera := play(settings, 4, 7.5, false, scene)
	require.Equal(t, want[:1], camera.tracks)
	last := &codecs.Frame{Live: true, PTS: 7.75, Faces: scene(7.75)}
	camera.read(last)
	require.Equal(t, want[1:], last.Unfinished.Tracks)
	require.Len(t, camera.stream.sights, 1)

	withheld := settings
	withheld.AggregatesOnly = 2
	require.Empty(t, play(withheld, 4, 8, true, scene).tracks)
}
