package detect

import (
	"cmp"
	"encoding/json"
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"
	"pgregory.net/rapid"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/models/imaging"
	"mien/stages"
)

const (
	frameWidth, frameHeight = 640, 360
	fps                     = 10
	faceSide                = 60
)

// actor is a face in a frame. The mesh does not fit one in profile.
type actor struct {
	x, y    float64
	who     int
	profile bool
}

func (a actor) box() codecs.Box {
	return codecs.Box{X: a.x - faceSide/2, Y: a.y - faceSide/2, W: faceSide, H: faceSide}
}

// oracle stands in for the networks. It knows who is in each picture, and sees what a view or a region holds.
type oracle struct {
	pictures sync.Map
	// glanced and searched count the pixels that the spotter and the detector were given, and signed the
	// signatures that were asked for.
	glanced, searched, signed atomic.Int64
	// unspotted has the spotter miss every face, and undetected the detector.
	unspotted, undetected bool
}

func (o *oracle) actors(p *codecs.Picture) []actor {
	actors, _ := o.pictures.Load(p)
	return actors.([]actor)
}

func (o *oracle) Detect(p *codecs.Picture, v face.View) ([]face.Detection, error) {
	o.searched.Add(int64(v.Width * v.Height))
	if o.undetected {
		return nil, nil
	}
	return o.within(p, v), nil
}

func (o *oracle) within(p *codecs.Picture, v face.View) (found []face.Detection) {
	shown := v.ToFrame.Cover(codecs.Box{W: float64(v.Width), H: float64(v.Height)})
	for _, a := range o.actors(p) {
		if shown.Intersect(a.box()).Area() > 0.9*a.box().Area() {
			eyes := [2]codecs.Point{{X: a.x - 10, Y: a.y}, {X: a.x + 10, Y: a.y}}
			found = append(found, face.Detection{Box: a.box(), Score: 0.9, Eyes: eyes})
		}
	}
	return found
}

func (o *oracle) Spot(p *codecs.Picture, v face.View, _ float32) ([]face.Detection, error) {
	o.glanced.Add(int64(v.Width * v.Height))
	if o.unspotted {
		return nil, nil
	}
	return o.within(p, v), nil
}

func (o *oracle) Fit(p *codecs.Picture, r face.Region) (face.Sight, error) {
	for _, a := range o.actors(p) {
		if !a.profile && r.Centre.Distance(a.box().Centre()) < r.Side/4 {
			return face.Sight{Fit: face.Fit{Score: 0.99, Mesh: a.mesh()}, Eyes: 1, Mouth: 1}, nil
		}
	}
	return face.Sight{}, nil
}

func (o *oracle) Sign(p *codecs.Picture, mesh codecs.Mesh) (signature face.Signature, _ error) {
	o.signed.Add(1)
	centre := face.Fit{Mesh: mesh}.Box().Centre()
	signed := slices.MinFunc(o.actors(p), func(a, b actor) int {
		return cmp.Compare(a.box().Centre().Distance(centre), b.box().Centre().Distance(centre))
	})
	random := rand.New(rand.NewPCG(uint64(signed.who), 1))
	for i := range signature {
		signature[i] = float32(random.NormFloat64())
	}
	signature.Normalise()
	return signature, nil
}

func (o *oracle) Close() {}

var meanMesh = sync.OnceValue(func() (mean codecs.Mesh) {
	file, err := os.ReadFile(kit.Root("models", "face", "mean.json"))
	if err := errors.Join(err, json.Unmarshal(file, &mean.Floats)); err != nil {
		panic(err)
	}
	return mean
})

// mesh is the mean face, about as large as the actor's box.
func (a actor) mesh() codecs.Mesh {
	box := face.Fit{Mesh: meanMesh()}.Box()
	zoom, centre := faceSide/box.H, box.Centre()
	return face.Moved(meanMesh(), codecs.Shift(-centre.X, -centre.Y).Then(codecs.Scaling(zoom, zoom)).Then(codecs.Shift(a.x, a.y)))
}

// film is a stream of so many seconds. Its picture shows the backdrop with the number that scene returns.
type film struct {
	seconds  float64
	scene    func(pts float64) (backdrop uint64, actors []actor)
	filter   Filter
	envelope codecs.Envelope
	live     bool
	networks *oracle
	// batch gives the size of each batch. By default it is 1.
	batch func() int
}

// draw returns a picture of a backdrop, with a pixel for each cell. Each actor has a colour of their own,
// and is a little lighter in the middle.
func draw(backdrop uint64, actors []actor) *codecs.Picture {
	picture := imaging.PictureOf(codecs.NewPlane(cells, cells))
	picture.U, picture.ChromaX, picture.ChromaY = codecs.NewPlane(cells, cells), 1, 1
	picture.ToStored = codecs.Scaling(float64(cells)/frameWidth, float64(cells)/frameHeight)
	random := rand.New(rand.NewPCG(backdrop, 0))
	for i := range picture.Y.Pix {
		picture.Y.Pix[i] = byte(random.IntN(240))
	}
	for _, a := range actors {
		at := image.Pt(int(a.x*cells/frameWidth), int(a.y*cells/frameHeight))
		picture.Y.Row(at.Y)[at.X] += 10
		imaging.Fill(picture.U, image.Rectangle{at, at}.Inset(-5).Intersect(grid), byte(100*a.who))
	}
	return picture
}

// track returns the track ids in each frame, from left to right.
func (f film) track(t require.TestingT) [][]int64 {
	return f.ids(t, func(found codecs.Face) int64 { return found.Track })
}

// people returns the people likewise.
func (f film) people(t require.TestingT) [][]int64 {
	return f.ids(t, func(found codecs.Face) int64 { return found.Person })
}

func (f film) ids(t require.TestingT, idOf func(codecs.Face) int64) (ids [][]int64) {
	networks := cmp.Or(f.networks, new(oracle))
	stage := (&Detector{networks, semaphore.NewWeighted(2)}).Stream(f.filter, stages.AlignedCut(8))
	var released atomic.Int64
	var frames, ready []*codecs.Frame
	for i := range int(f.seconds * fps) {
		pts := float64(i) / fps
		number, actors := f.scene(pts)
		picture := draw(number, actors)
		picture.Release = func() { released.Add(1) }
		networks.pictures.Store(picture, actors)
		frames = append(frames, &codecs.Frame{Envelope: f.envelope, Live: f.live, PTS: pts, Width: frameWidth, Height: frameHeight, Picture: picture})
	}
	all := append(slices.Clone(frames), &codecs.Frame{End: &codecs.Outcome{}})
	for rest := all; len(rest) > 0; {
		size := 1
		if f.batch != nil {
			size = min(f.batch(), len(rest))
		}
		ready = append(ready, stage.Process(rest[:size:size])...)
		rest = rest[size:]
	}
	require.True(t, slices.Equal(all, ready), "each frame comes out once, in order")
	require.EqualValues(t, len(frames), released.Load())

	for _, frame := range frames {
		slices.SortFunc(frame.Faces, func(a, b codecs.Face) int { return int(a.Box.X - b.Box.X) })
		row := []int64{}
		for _, found := range frame.Faces {
			row = append(row, idOf(found))
		}
		ids = append(ids, row)
	}
	return ids
}

// changes returns the ids of the frames that differ from the frame before.
func changes(ids [][]int64) [][]int64 { return slices.CompactFunc(slices.Clone(ids), slices.Equal) }

func TestMovingFacesKeepTheirIds(t *testing.T) {
	ids := film{seconds: 8, scene: func(pts float64) (uint64, []actor) {
		return 0, []actor{{x: 150 + 60*math.Sin(2*pts), y: 100}, {x: 450, y: 100 + 20*pts, who: 1}}
	}}.track(t)
	require.Equal(t, [][]int64{{1, 2}}, changes(ids))
}

func TestHiddenFaceKeepsItsIdOnlyForAWhile(t *testing.T) {
	for hidden, want := range map[float64]int64{codecs.LongestHidden - 0.3: 1, codecs.LongestHidden + 0.3: 2} {
		ids := film{seconds: 5, scene: func(pts float64) (uint64, []actor) {
			if pts > 1 && pts < 1+hidden {
				return 0, nil
			}
			return 0, []actor{{x: 300, y: 200}}
		}}.track(t)
		require.Equal(t, [][]int64{{1}, {}, {want}}, changes(ids))
	}
}

func TestFaceInProfileKeepsItsId(t *testing.T) {
	ids := film{seconds: 6, scene: func(pts float64) (uint64, []actor) {
		return 0, []actor{{x: 200 + 20*pts, y: 200, profile: pts > 1 && pts < 5}}
	}}.track(t)
	require.Equal(t, [][]int64{{1}}, changes(ids))
}

func TestNewFaceIsFoundWithinHalfASecond(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		enters := rapid.IntRange(1, 20).Draw(t, "frame")
		ids := film{seconds: 3, scene: func(pts float64) (uint64, []actor) {
			if math.Round(pts*fps) < float64(enters) {
				return 0, nil
			}
			return 0, []actor{{x: 300, y: 200}}
		}}.track(t)
		require.Equal(t, []int64{1}, ids[enters+fps/2])
	})
}

func TestCutGivesTheFaceInTheSamePlaceANewId(t *testing.T) {
	ids := film{seconds: 2, scene: func(pts float64) (uint64, []actor) {
		return uint64(pts), []actor{{x: 300, y: 200}}
	}}.track(t)
	require.Equal(t, [][]int64{{1}, {2}}, changes(ids))
	require.Equal(t, []int64{2}, ids[fps])
}

func TestFacesThatCrossKeepTheirIds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		speed, pace := rapid.Float64Range(40, 150).Draw(t, "speed"), rapid.Float64Range(0, 100).Draw(t, "pace")
		ids := film{seconds: 3, scene: func(pts float64) (uint64, []actor) {
			behind, front := actor{x: 320 + speed*(pts-1.5), y: 200}, actor{x: 320 - pace*(pts-1.5), y: 200, who: 1}
			if math.Abs(behind.x-front.x) < faceSide/2 {
				return 0, []actor{front}
			}
			return 0, []actor{behind, front}
		}}.track(t)
		require.Len(t, ids[1.5*fps], 1)
		require.Equal(t, []int64{ids[0][1], ids[0][0]}, ids[len(ids)-1])
		require.Equal(t, ids[0][1], ids[1.5*fps][0])
	})
}

func TestQuickMoveKeepsItsId(t *testing.T) {
	ids := film{seconds: 2, scene: func(pts float64) (uint64, []actor) {
		return 0, []actor{{x: 100 + 400*ease(pts, 0.6, 1.3), y: 200}}
	}}.track(t)
	require.Equal(t, [][]int64{{1}}, changes(ids))
}

func TestStrangerInheritsNoId(t *testing.T) {
	for _, hidden := range []float64{0, 0.2, 1.5} {
		ids := film{seconds: 3, filter: Filter{Remember: 60}, scene: func(pts float64) (uint64, []actor) {
			if pts >= 1 && pts < 1+hidden {
				return 0, nil
			}
			return 0, []actor{{x: 300, y: 200, who: min(int(pts), 1)}}
		}}.people(t)
		require.Equal(t, []int64{1, 2}, slices.Concat(changes(ids)...), hidden)
		require.Equal(t, []int64{2}, ids[int((1+hidden)*fps)])
	}
}

func TestPeopleHoldWhenTilesSwapAndAcrossCuts(t *testing.T) {
	call := film{seconds: 3, filter: Filter{Remember: 60}, scene: func(pts float64) (uint64, []actor) {
		swapped := int(pts) % 2
		return uint64(pts / 2), []actor{{x: 100, y: 200, who: swapped}, {x: 540, y: 200, who: 1 - swapped}}
	}}
	require.Equal(t, [][]int64{{1, 2}, {3, 4}, {5, 6}}, changes(call.track(t)))
	require.Equal(t, [][]int64{{1, 2}, {2, 1}, {1, 2}}, changes(call.people(t)))
}

func TestTwinsInViewAtOnceAreTwoPeople(t *testing.T) {
	ids := film{seconds: 6, filter: Filter{Remember: 60}, scene: func(pts float64) (uint64, []actor) {
		twins := []actor{{x: 100, y: 200}, {x: 540, y: 200}}
		return uint64(pts / 4), [][]actor{twins[:1], twins, twins[1:], twins[1:], twins, twins}[int(pts)]
	}}.people(t)
	require.Equal(t, [][]int64{{1}, {1, 2}, {2}}, changes(ids)[:3])
	require.ElementsMatch(t, []int64{1, 2}, ids[len(ids)-1])
}

func TestPersonIsRememberedOnlyForAWhile(t *testing.T) {
	for remember, want := range map[float64]int64{0: 2, 3: 2, 5: 1, math.Inf(1): 1} {
		ids := film{seconds: 6, filter: Filter{Remember: remember}, scene: func(pts float64) (uint64, []actor) {
			if pts > 1 && pts < 5 {
				return 0, nil
			}
			return 0, []actor{{x: 300, y: 200}}
		}}.people(t)
		require.Equal(t, [][]int64{{1}, {}, {want}}, changes(ids), remember)
	}
}

func TestFaceThatReturnsInProfileIsRecognisedAsItTurns(t *testing.T) {
	ids := film{seconds: 3, filter: Filter{Remember: 60}, scene: func(pts float64) (uint64, []actor) {
		return uint64(min(pts, 1)), []actor{{x: 300, y: 200, profile: int(pts) == 1}}
	}}.people(t)
	require.Equal(t, [][]int64{{1}, {2}, {1}}, changes(ids))
}

func TestFaceThatStaysOutOfItsZoneComesBackAsAnotherTrack(t *testing.T) {
	left := Zone{{X: 0, Y: 0}, {X: 0.5, Y: 0}, {X: 0.5, Y: 1}, {X: 0, Y: 1}}
	away := film{seconds: 6, filter: Filter{Zones: Zones{Watch: []Zone{left}}}, scene: func(pts float64) (uint64, []actor) {
		return 0, []actor{{x: 280 + 80*during(pts, 0.5, 4, 1), y: 200}}
	}}
	require.Equal(t, [][]int64{{1}, {}, {2}}, changes(away.track(t)))
	require.Equal(t, [][]int64{{1}, {}, {1}}, changes(away.people(t)))
}

func TestStillFaceIsSeldomSigned(t *testing.T) {
	networks := new(oracle)
	film{seconds: 20, networks: networks, scene: func(float64) (uint64, []actor) { return 0, []actor{{x: 300, y: 200}} }}.track(t)
	require.InDelta(t, 25, networks.signed.Load(), 5)
}

// TestCameraForgets has a new face come every ten seconds, for ten hours if the trials are long.
func TestCameraForgets(t *testing.T) {
	const remember, stay = 60, 10
	seconds := map[bool]int{false: 600, true: 36_000}[kit.Long()]
	networks := new(oracle)
	stage := (&Detector{networks, semaphore.NewWeighted(1)}).Stream(Filter{Remember: remember}).(*stream)
	for second := range seconds {
		actors := []actor{{x: 100, y: 200}, {x: 500, y: 200, who: 1 + second/stay}}
		picture := draw(0, actors)
		picture.Release = func() { networks.pictures.Delete(picture) }
		networks.pictures.Store(picture, actors)
		stage.Process([]*codecs.Frame{{Live: true, PTS: float64(second), Width: frameWidth, Height: frameHeight, Picture: picture}})
		require.LessOrEqual(t, len(stage.tracker.tracks), 3)
		require.LessOrEqual(t, len(stage.tracker.people.known), 3+remember/stay)
	}
	require.EqualValues(t, 1+seconds/stay, stage.tracker.ids)
	require.Len(t, stage.tracker.tracks[0].person.views, mostViews)
}

func TestAssignmentIsTheBest(t *testing.T) {
	var best func(scores [][]float64, taken int) float64
	best = func(scores [][]float64, taken int) float64 {
		if len(scores) == 0 {
			return 0
		}
		sum := best(scores[1:], taken)
		for column, score := range scores[0] {
			if taken&(1<<column) == 0 {
				sum = max(sum, score+best(scores[1:], taken|1<<column))
			}
		}
		return sum
	}
	rapid.Check(t, func(t *rapid.T) {
		columns := rapid.IntRange(0, 6).Draw(t, "columns")
		score := rapid.OneOf(rapid.Float64Range(-3, 9), rapid.SampledFrom([]float64{math.Inf(-1), 0, 1, 2}))
		scores := rapid.SliceOfN(rapid.SliceOfN(score, columns, columns), 0, 6).Draw(t, "scores")
		sum, taken := 0.0, map[int]bool{}
		for row, column := range assign(scores) {
			if column != unpaired {
				require.Positive(t, scores[row][column])
				require.False(t, taken[column])
				taken[column] = true
				sum += scores[row][column]
			}
		}
		require.InDelta(t, best(scores, 0), sum, 1e-9)
	})
}

func TestZonesAndSizeChooseFaces(t *testing.T) {
	left := Zone{{X: 0, Y: 0}, {X: 0.5, Y: 0}, {X: 0.5, Y: 1}, {X: 0, Y: 1}}
	crossing := func(pts float64) (uint64, []actor) { return 0, []actor{{x: 200 + 50*pts, y: 200}} }
	for _, c := range []struct {
		filter Filter
		want   [][]int64
	}{
		{Filter{Zones: Zones{Watch: []Zone{left}}}, [][]int64{{1}, {}}},
		{Filter{Zones: Zones{Ignore: []Zone{left}}}, [][]int64{{}, {1}}},
		{Filter{MinFace: faceSide + 1}, [][]int64{{}}},
	} {
		require.Equal(t, c.want, changes(film{seconds: 5, scene: crossing, filter: c.filter}.track(t)))
	}
}

func TestOnlyALiveStreamsIdsCarryTheEpoch(t *testing.T) {
	still := func(float64) (uint64, []actor) { return 0, []actor{{x: 300, y: 200}} }
	for live, want := range map[bool]int64{false: 1, true: 3<<32 | 1} {
		ids := film{seconds: 1, scene: still, envelope: codecs.Envelope{Epoch: 3}, live: live}.track(t)
		require.Equal(t, [][]int64{{want}}, changes(ids))
	}
}

func TestIdsDoNotDependOnTheBatches(t *testing.T) {
	busy := film{seconds: 6, scene: func(pts float64) (uint64, []actor) {
		actors := []actor{{x: 80 + 70*pts, y: 100}, {x: 560 - 70*pts, y: 130, who: 1, profile: pts > 4}, {x: 300, y: 280, who: 2}}
		return uint64(pts / 5), actors[:2+int(pts)%2]
	}}
	want := busy.track(t)
	rapid.Check(t, func(t *rapid.T) {
		busy.batch = func() int { return rapid.IntRange(0, 12).Draw(t, "batch") }
		require.Equal(t, want, busy.track(t))
	})
}

func TestOnlyThePartsThatChangeAreSearched(t *testing.T) {
	pixels := func(seconds float64, scene func(pts float64) (uint64, []actor)) (glanced, searched int64) {
		networks := new(oracle)
		film{seconds: seconds, scene: scene, networks: networks}.track(t)
		return networks.glanced.Load(), networks.searched.Load()
	}
	empty := func(float64) (uint64, []actor) { return 0, nil }
	glancedOnce, searchedOnce := pixels(0.1, empty)
	for seconds, searches := range map[float64]int64{wholeEvery - 1: 1, wholeEvery + 1: 2} {
		glanced, searched := pixels(seconds, empty)
		require.Equal(t, searches*glancedOnce, glanced)
		require.Equal(t, searches*searchedOnce, searched)
	}

	glanced, searched := pixels(5, func(pts float64) (uint64, []actor) { return 0, []actor{{x: 100 + 50*pts, y: 200}} })
	require.Less(t, glanced, 10*searchedOnce/3)
	require.Less(t, searched, 2*searchedOnce)
}

func TestFaceThatTheSpotterMissesIsFoundWithinTwoSeconds(t *testing.T) {
	for enters := 1; enters <= 3*fps; enters++ {
		ids := film{seconds: 6, networks: &oracle{unspotted: true}, scene: func(pts float64) (uint64, []actor) {
			if math.Round(pts*fps) < float64(enters) {
				return 0, nil
			}
			return 0, []actor{{x: 300, y: 200}}
		}}.track(t)
		require.Equal(t, []int64{1}, ids[enters+2*fps], enters)
	}
}

func TestFaceThatTheDetectorMissesCountsOnlyIfTheMeshFits(t *testing.T) {
	ids := film{seconds: 3, networks: &oracle{undetected: true}, scene: func(pts float64) (uint64, []actor) {
		return 0, []actor{{x: 100 + 50*pts, y: 200}, {x: 500, y: 200, who: 1, profile: true}}
	}}.track(t)
	require.Equal(t, [][]int64{{1}}, changes(ids))
}
