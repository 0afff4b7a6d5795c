package dashboard

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
)

// site is a board on a simulated clock, with cameras that report to it.
type site struct {
	*Board
	t       *testing.T
	healths map[string]*Health
	cluster *Cluster
}

func onSite(t *testing.T, cameras []string, test func(t *testing.T, s *site)) {
	synctest.Test(t, func(t *testing.T) {
		s := &site{t: t, healths: map[string]*Health{}}
		s.Board = New(Pipeline{Labels: []string{"neutral", "happiness"}, Stages: []string{"decode", "infer", "sinks"}})
		s.SetStoring(true)
		s.expect(cameras...)
		for _, name := range cameras {
			s.healths[name] = &Health{Name: name, Condition: Condition{State: Up, Since: time.Now()}}
		}
		time.Sleep(100 * time.Millisecond)
		test(t, s)
	})
}

func (s *site) expect(cameras ...string) {
	zones := map[string]codecs.Outlines{}
	for _, name := range cameras {
		zones[name] = codecs.Outlines{Areas: map[string][]codecs.Point{"till": {{X: 1}}}}
	}
	s.Expect(zones)
}

// clustered gives the site a broker, and a worker for each stage.
func (s *site) clustered() {
	s.cluster = &Cluster{Broker: Condition{State: Up}}
	for _, stage := range []string{"sinks", "decode", "infer"} {
		s.cluster.Workers = append(s.cluster.Workers, Worker{stage, []string{stage}, Condition{State: Up}})
	}
	s.pipeline.Cluster = func() Cluster { return Cluster{s.cluster.Broker, slices.Clone(s.cluster.Workers)} }
}

// pass lets seconds go by, with a page open. each says what happens in one.
func (s *site) pass(seconds int, each func(second int)) {
	for second := range seconds {
		each(second)
		for _, health := range s.healths {
			s.Report([]Health{*health})
		}
		time.Sleep(time.Second)
		s.now()
	}
}

func (s *site) now() status { return s.status("", time.Now()) }

// analyse has so many frames of a camera stored, each with one happy face.
func (s *site) analyse(camera string, frames int64) {
	s.healths[camera].Wanted += frames
	s.healths[camera].Analysed += frames
	f := &codecs.Frame{Name: camera, Time: time.Now().Add(-30 * time.Millisecond).UnixMicro()}
	f.Seq = 1
	f.Faces = []codecs.Face{{Track: 7, Quality: 1, Probabilities: codecs.Floats{0.1, 0.9}, Smooth: new(1)}}
	f.Presence = []codecs.Presence{{People: 1, Usable: 1, Mood: codecs.Mood{Means: codecs.Floats{0.1, 0.9}}}}
	require.NoError(s.t, s.Write([]*codecs.Frame{f}))
}

func (s *site) states() (states []string) {
	for _, c := range s.now().Cameras {
		states = append(states, c.Name+" "+string(c.State))
	}
	return states
}

func TestTroubleComesFirstWithItsTimeAndCause(t *testing.T) {
	onSite(t, []string{"a", "b", "c", "d", "e", "f", "g"}, func(t *testing.T, s *site) {
		down := Condition{State: Down, Since: time.Now(), Cause: "connection refused"}
		s.healths["f"].Condition = down
		s.healths["g"].State = Failed
		delete(s.healths, "e")
		s.pass(1, func(int) { s.analyse("d", 10) })
		s.pass(8, func(second int) {
			s.analyse("a", 10)
			s.analyse("b", 10)
			s.analyse("c", 10)
			s.healths["b"].Dropped = int64(min(second, 1)) // One lost frame is no trouble.
			s.healths["c"].Dropped += 3
			s.healths["d"].Wanted += 10
		})
		require.Equal(t, []string{"g failed", "f down", "e unread", "d stalled", "c dropping", "a up", "b up"}, s.states())
		require.Equal(t, down, s.now().Cameras[1].Condition)
		require.Equal(t, "g", s.now().Chosen.Name)
		require.Equal(t, []int64{900, -1, -1}, s.status("d", time.Now()).Chosen.History.Means[1][21:24], "no mood outlasts its frames")
		require.InDelta(t, 10, s.now().Cameras[5].Rate, 0.01)

		s.pass(dropSeconds, func(int) {
			s.analyse("c", 10)
			s.analyse("d", 10)
		})
		require.Subset(t, s.states(), []string{"c up", "d up"})
	})
}

func TestRemovedCameraGoesAtOnce(t *testing.T) {
	onSite(t, []string{"kept", "removed"}, func(t *testing.T, s *site) {
		s.healths["elsewhere"] = &Health{Name: "elsewhere", Condition: Condition{State: Up}}
		s.pass(2, func(int) {})
		delete(s.healths, "removed")
		s.expect("added", "kept")
		s.pass(1, func(int) {})
		require.Equal(t, []string{"added connecting", "elsewhere up", "kept up"}, s.states())

		delete(s.healths, "elsewhere") // It was only in another worker's topology.
		s.pass(5, func(int) {})
		require.Equal(t, []string{"added unread", "kept up"}, s.states())
	})
}

func TestSlowCameraKeepsItsFaceBetweenFrames(t *testing.T) {
	for _, every := range []int{2, 5, 30} {
		onSite(t, []string{"slow"}, func(t *testing.T, s *site) {
			s.pass(200, func(second int) {
				if second%every == 0 {
					s.analyse("slow", 1)
				}
				s.healths["slow"].Wanted = s.healths["slow"].Analysed + int64(second%3) // Its decoder holds some back.
				if shown := s.now().Cameras[0]; second > 0 {
					require.Equal(t, Up, shown.State)
					require.Equal(t, 1, shown.View.People)
					require.EqualValues(t, 30, *shown.Delay)
				}
			})
			require.InEpsilon(t, 1/float64(every), s.now().Cameras[0].Rate, 0.15)
			require.Equal(t, slices.Repeat([]int64{900}, 200), s.now().Chosen.History.Means[1])

			s.healths["slow"].State = Down
			s.pass(2*history, func(int) {})
			require.Nil(t, s.now().Cameras[0].View)
			require.Equal(t, slices.Repeat([]int64{-1}, history-1), s.now().Chosen.History.Means[1])
		})
	}
}

func TestDeadWorkerIsNamedAndTheCamerasAreNotBlamed(t *testing.T) {
	onSite(t, []string{"a"}, func(t *testing.T, s *site) {
		s.clustered()
		s.pass(2, func(int) { s.analyse("a", 10) })
		require.Empty(t, s.now().Unserved)

		died := time.Now()
		s.cluster.Workers[2].Condition = Condition{State: Down, Since: died}
		require.Equal(t, []unserved{{"infer", died}}, s.now().Unserved)
		require.Equal(t, Condition{Stalled, died, "no worker runs infer"}, s.now().Cameras[0].Condition)

		s.cluster.Workers = append(s.cluster.Workers, Worker{"new", []string{"infer"}, Condition{State: Up}})
		require.Empty(t, s.now().Unserved)
		require.Equal(t, []string{"a up"}, s.states())
	})
}

func TestNothingIsBlamedForTheBroker(t *testing.T) {
	onSite(t, []string{"a"}, func(t *testing.T, s *site) {
		s.clustered()
		s.pass(2, func(int) { s.analyse("a", 10) })
		clear(s.healths)
		s.cluster.Broker.State = Down
		s.cluster.Workers[1].State = Down
		blameless := func(int) {
			require.Equal(t, []string{"a unknown"}, s.states())
			require.Empty(t, s.now().Unserved)
			require.Equal(t, Unknown, s.now().Cluster.Workers[1].State)
		}
		s.pass(60, blameless)
		s.cluster.Broker.State = Up
		s.pass(5, blameless)
		s.pass(5, func(int) {})
		require.Equal(t, []string{"a unread"}, s.states(), "its worker did not come back with the broker")
		require.Equal(t, "decode", s.now().Unserved[0].Stage)
	})
}

func TestSceneGainsExpressionsOnlyWhileItIsWatched(t *testing.T) {
	onSite(t, []string{"a"}, func(t *testing.T, s *site) {
		var fault error
		s.pipeline.Look = func(context.Context, string) (codecs.Scene, error) {
			return codecs.Scene{Width: 640, Faces: []codecs.SeenFace{{Track: 7}, {Rejected: codecs.ForSize}}}, fault
		}
		look := func() codecs.Scene {
			scene, known := s.scene(t.Context(), "a")
			require.True(t, known)
			return scene
		}
		s.pass(1, func(int) { s.analyse("a", 1) })
		require.Empty(t, look().Faces[0].Expression)
		s.pass(1, func(int) { s.analyse("a", 1) })
		require.Equal(t, []codecs.SeenFace{{Track: 7, Expression: "happiness"}, {Rejected: codecs.ForSize}}, look().Faces)
		s.pass(10, func(int) { s.analyse("a", 1) })
		require.Nil(t, s.cameras["a"].readings)

		fault = errors.New("no frame came")
		require.Zero(t, look().Width)
		require.Contains(t, look().Zones.Areas, "till", "a camera that gives no frame still shows its zones")
		_, known := s.scene(t.Context(), "other")
		require.False(t, known)
	})
}
