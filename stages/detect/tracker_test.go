package detect

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"
	"pgregory.net/rapid"

	"mien/codecs"
	"mien/models/face"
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
	profile bool
}

func (a actor) box() codecs.Box {
	return codecs.Box{X: a.x - faceSide/2, Y: a.y - faceSide/2, W: faceSide, H: faceSide}
}

// oracle stands in for the networks. It knows who is in each picture, and sees what a view or a region holds.
type oracle struct {
	pictures sync.Map
	// searched counts the pixels that the detector was given.
	searched atomic.Int64
}

func (o *oracle) actors(p *codecs.Picture) []actor {
	actors, _ := o.pictures.Load(p)
	return actors.([]actor)
}

func (o *oracle) Detect(p *codecs.Picture, v face.View) (found []face.Detection, _ error) {
	o.searched.Add(int64(v.Width * v.Height))
	shown := v.ToFrame.Cover(codecs.Box{W: float64(v.Width), H: float64(v.Height)})
	for _, a := range o.actors(p) {
		if shown.Intersect(a.box()).Area() > 0.9*a.box().Area() {
			eyes := [2]codecs.Point{{X: a.x - 10, Y: a.y}, {X: a.x + 10, Y: a.y}}
			found = append(found, face.Detection{Box: a.box(), Score: 0.9, Eyes: eyes})
		}
	}
	return found, nil
}

func (o *oracle) Fit(p *codecs.Picture, r face.Region) (face.Sight, error) {
	for _, a := range o.actors(p) {
		if !a.profile && r.Centre.Distance(a.box().Centre()) < r.Side/4 {
			return face.Sight{Fit: face.Fit{Score: 0.99, Mesh: a.mesh()}, Eyes: 1, Mouth: 1}, nil
		}
	}
	return face.Sight{}, nil
}

func (o *oracle) Close() {}

// mesh fills the actor's box, with level eyes.
func (a actor) mesh() codecs.Mesh {
	mesh := make(codecs.Floats, 0, 3*codecs.MeshPoints)
	for range codecs.MeshPoints {
		mesh = append(mesh, float32(a.x), float32(a.y), 0)
	}
	const leftEye, rightEye, chin, forehead = 33, 263, 152, 10
	mesh[3*leftEye] -= faceSide / 2
	mesh[3*rightEye] += faceSide / 2
	mesh[3*forehead+1] -= faceSide / 2
	mesh[3*chin+1] += faceSide / 2
	return codecs.Mesh{Floats: mesh}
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

// draw returns a picture of a backdrop, with a pixel for each cell. It is a little lighter where an actor is.
func draw(backdrop uint64, actors []actor) codecs.Plane {
	plane := codecs.NewPlane(cells, cells)
	random := rand.New(rand.NewPCG(backdrop, 0))
	for i := range plane.Pix {
		plane.Pix[i] = byte(random.IntN(240))
	}
	for _, a := range actors {
		plane.Row(int(a.y * cells / frameHeight))[int(a.x*cells/frameWidth)] += 10
	}
	return plane
}

// track returns the track ids in each frame, from left to right.
func (f film) track(t require.TestingT) (ids [][]int64) {
	networks := cmp.Or(f.networks, new(oracle))
	stage := (&Detector{networks, semaphore.NewWeighted(2)}).Stream(f.filter, stages.AlignedCut(8))
	var released atomic.Int64
	var frames, ready []*codecs.Frame
	for i := range int(f.seconds * fps) {
		pts := float64(i) / fps
		number, actors := f.scene(pts)
		picture := &codecs.Picture{Y: draw(number, actors), Release: func() { released.Add(1) }}
		picture.ToStored = codecs.Scaling(float64(cells)/frameWidth, float64(cells)/frameHeight)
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
			row = append(row, found.Track)
		}
		ids = append(ids, row)
	}
	return ids
}

// changes returns the ids of the frames that differ from the frame before.
func changes(ids [][]int64) [][]int64 { return slices.CompactFunc(slices.Clone(ids), slices.Equal) }

func TestMovingFacesKeepTheirIds(t *testing.T) {
	ids := film{seconds: 8, scene: func(pts float64) (uint64, []actor) {
		return 0, []actor{{x: 150 + 60*math.Sin(2*pts), y: 100}, {x: 450, y: 100 + 20*pts}}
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

func TestTwoTracksNeverShareAFace(t *testing.T) {
	ids := film{seconds: 6, scene: func(pts float64) (uint64, []actor) {
		walker := actor{x: 100 + 50*pts, y: 200}
		if math.Abs(walker.x-300) < faceSide/2 { // behind the other
			return 0, []actor{{x: 300, y: 200}}
		}
		return 0, []actor{walker, {x: 300, y: 200}}
	}}.track(t)
	require.Len(t, ids[4*fps], 1)
	require.Len(t, ids[len(ids)-1], 2)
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
		actors := []actor{{x: 80 + 70*pts, y: 100}, {x: 560 - 70*pts, y: 130, profile: pts > 4}, {x: 300, y: 280}}
		return uint64(pts / 5), actors[:2+int(pts)%2]
	}}
	want := busy.track(t)
	rapid.Check(t, func(t *rapid.T) {
		busy.batch = func() int { return rapid.IntRange(0, 12).Draw(t, "batch") }
		require.Equal(t, want, busy.track(t))
	})
}

func TestOnlyThePartsThatChangeAreSearched(t *testing.T) {
	searched := func(seconds float64, scene func(pts float64) (uint64, []actor)) int64 {
		networks := new(oracle)
		film{seconds: seconds, scene: scene, networks: networks}.track(t)
		return networks.searched.Load()
	}
	empty := func(float64) (uint64, []actor) { return 0, nil }
	once := searched(0.1, empty)
	require.Equal(t, once, searched(wholeEvery-1, empty))
	require.Equal(t, 2*once, searched(wholeEvery+1, empty))

	walker := func(pts float64) (uint64, []actor) { return 0, []actor{{x: 100 + 50*pts, y: 200}} }
	require.Less(t, searched(5, walker), once+10*once/3)
}
