package temporal

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
	"mien/stages/rules"
)

// shop plays a camera that has one zone, the till.
type shop struct {
	*result
	// opened is the clock at a pts of 0.
	opened  time.Time
	last    *codecs.Frame
	visits  []codecs.Visit
	events  []codecs.Event
	periods []codecs.Window
}

func newShop(t require.TestingT, aggregates int, all ...rules.Rule) *shop {
	s := Settings{Window: 10 * time.Second, VisitGap: 10 * time.Second, AggregatesOnly: aggregates}
	for _, rule := range all {
		compiled, err := rules.Compile(rule, []string{"neutral", "happiness", "sadness"})
		require.NoError(t, err)
		s.Rules = append(s.Rules, compiled)
	}
	return &shop{result: newResult(s), opened: time.Date(2026, 5, 1, 12, 0, 3, 0, time.UTC)}
}

func (s *shop) send(f *codecs.Frame, at float64) {
	f.Name = "lobby"
	f.Zones = []string{"till"}
	f.Live = true
	f.Time = s.opened.UnixMicro() + int64(math.Round(at*1e6))
	s.read(f)
	s.last = f
	s.visits = append(s.visits, f.Visits...)
	s.events = append(s.events, f.Events...)
	s.periods = append(s.periods, f.Windows()...)
}

// play sends ten frames a second.
func (s *shop) play(from, to int, scene func(pts float64) []codecs.Face) *shop {
	for i := 10 * from; i < 10*to; i++ {
		pts := float64(i) / 10
		s.send(&codecs.Frame{PTS: pts, Faces: scene(pts)}, pts)
	}
	return s
}

func guest(track, who int64, pts float64, zones ...string) codecs.Face {
	face := person(track, pts, 0.8)
	face.Person = who
	face.Zones = zones
	return face
}

func nobody(float64) []codecs.Face { return nil }

func TestVisitOutlastsATrackAndEndsWhereThePersonLeaves(t *testing.T) {
	s := newShop(t, 0).play(0, 60, func(pts float64) []codecs.Face {
		switch {
		case pts >= 2 && pts <= 10:
			return []codecs.Face{guest(1, 1, pts, "till")}
		case pts >= 16 && pts < 17: // She has turned round again, and is not recognised at once.
			return []codecs.Face{guest(2, 2, pts, "till")}
		case pts >= 17 && pts <= 20:
			return []codecs.Face{guest(2, 1, pts, "till")}
		case pts > 20 && pts <= 25:
			face := guest(2, 1, pts)
			face.Pose.Yaw += 50
			return []codecs.Face{face}
		case pts >= 45 && pts <= 45.2:
			return []codecs.Face{guest(3, 3, pts)}
		}
		return nil
	})
	require.Len(t, s.visits, 2)
	till, view := s.visits[0], s.visits[1]
	require.Equal(t, []any{"till", int64(1), "", int64(1)}, []any{till.Zone, till.Person, view.Zone, view.Person})
	require.InDeltaSlice(t, []float64{2, 20, 12, 12}, []float64{till.Start, till.End, till.Usable, till.Attention}, 0.3)
	require.InDeltaSlice(t, []float64{2, 25, 17, 12}, []float64{view.Start, view.End, view.Usable, view.Attention}, 0.5)
	require.InDelta(t, 0.8, view.Means[1], 1e-4)
	require.InDelta(t, 0.8, *view.Valence, 1e-4)
}

func TestPictureMakesNoVisitAndIsNobody(t *testing.T) {
	s := newShop(t, 0).play(0, 30, func(float64) []codecs.Face { return []codecs.Face{guest(1, 1, 0)} })
	require.Empty(t, s.visits)
	require.Empty(t, s.last.Unfinished.Visits)
	require.Zero(t, *s.periods[0].People)
}

func TestRuleWatchesItsZoneAndEndsWithTheEpoch(t *testing.T) {
	queue := rules.Rule{Name: "queue", Zone: "till", When: "people >= 2", For: 5 * time.Second, Clear: 3 * time.Second}
	elsewhere := rules.Rule{Name: "other camera", Camera: "door", When: "up"}
	s := newShop(t, 0, queue, elsewhere).play(0, 30, func(pts float64) []codecs.Face {
		faces := []codecs.Face{guest(1, 1, pts, "till"), guest(2, 2, pts)}
		if pts >= 10 && math.Mod(pts, 2) > 0.5 { // The second in the queue is often hidden for a moment.
			faces = append(faces, guest(3, 3, pts, "till"))
		}
		return faces
	})
	require.Len(t, s.events, 1)
	require.InDelta(t, 15.6, s.events[0].PTS, 0.2)
	require.Equal(t, []codecs.Event{{Rule: "queue", Zone: "till", PTS: s.last.PTS, Time: s.last.Time}}, s.last.Unfinished.Events)
	require.Len(t, s.last.Unfinished.Visits, 5)

	s.send(&codecs.Frame{End: &codecs.Outcome{Status: codecs.Interrupted}}, 30)
	require.Len(t, s.events, 2)
	require.Len(t, s.visits, 5)
}

func TestRulesAndVisitsGoOnWhileACameraIsDown(t *testing.T) {
	s := newShop(t, 0, rules.Rule{Name: "blind", When: "!up", For: time.Minute, Clear: 3 * time.Second})
	s.play(0, 5, func(pts float64) []codecs.Face { return []codecs.Face{guest(1, 1, pts)} })
	for at := 10.0; at < 100; at += 0.5 {
		s.send(&codecs.Frame{Down: true}, at)
	}
	require.Len(t, s.visits, 1)
	s.play(100, 110, nobody)
	require.Len(t, s.events, 2)
	for i, want := range []float64{70, 103} {
		require.InDelta(t, want, time.UnixMicro(s.events[i].Time).Sub(s.opened).Seconds(), 0.6)
	}
}

func TestAggregatesOnlyCoversZonesVisitsAndRules(t *testing.T) {
	happy := rules.Rule{Name: "happy", Zone: "till", When: "p_happiness > 0.5 or people > 0"}
	s := newShop(t, 2, happy, rules.Rule{Name: "crowd", When: "people >= 2 and valence > 0"})
	s.play(0, 30, func(pts float64) []codecs.Face { return []codecs.Face{guest(1, 1, pts, "till"), guest(2, 2, pts)} })
	s.send(&codecs.Frame{PTS: 35}, 35)
	require.Equal(t, []codecs.Presence{{Unknown: true}, {Unknown: true}}, []codecs.Presence{
		{Unknown: s.last.Presence[0].Unknown, Mood: s.last.Presence[0].Mood},
		{Unknown: s.last.Presence[1].Unknown, Mood: s.last.Presence[1].Mood},
	})
	s.send(&codecs.Frame{End: &codecs.Outcome{Status: codecs.Complete}}, 35)
	require.Empty(t, s.visits)
	require.NotEmpty(t, s.events)
	for _, event := range s.events {
		require.Equal(t, "crowd", event.Rule)
	}
	require.NotEmpty(t, s.periods)
	for _, window := range s.periods {
		require.Empty(t, window.Zone)
	}
}

func TestWindowsOfACameraStartOnTheClockAndHoldEachFrameOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newShop(t, 0)
		var all []float64
		arrival := 0.0
		for i := range 120 {
			pts := float64(i) / 2
			arrival = max(arrival, pts+rapid.Float64Range(0, 1.5).Draw(t, "delay"))
			s.send(&codecs.Frame{PTS: pts, Faces: []codecs.Face{guest(1, 1, pts, "till"), guest(2, 2, pts)}}, arrival)
			all = append(all, pts)
		}
		s.send(&codecs.Frame{End: &codecs.Outcome{Status: codecs.Interrupted}}, arrival)
		for i, w := range s.periods[2:] {
			require.Zero(t, w.Time%10e6)
			require.Greater(t, w.Time, s.periods[i].Time)
			require.Equal(t, map[string]int64{"": 2, "till": 1}[w.Zone], *w.People)
		}
		for _, pts := range all {
			holders := 0
			for _, w := range s.periods {
				if w.Zone == "" && w.Start <= pts && pts < w.End {
					holders++
				}
			}
			require.Equal(t, 1, holders, "%v in %+v", pts, s.periods)
		}
	})
}
