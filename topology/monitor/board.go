package monitor

import (
	"context"

	"mien/codecs"
	"mien/sinks/dashboard"
	"mien/stages/temporal"
	"mien/topology/link"
	"mien/topology/spec"
)

// NewBoard returns the dashboard of a pipeline with these labels and stages. cluster is nil for a single process.
func NewBoard(s *spec.Spec, labels, stages []string, bus link.Bus, cluster *link.Cluster) *dashboard.Board {
	privacy := PrivacyOf(s)
	pipeline := dashboard.Pipeline{Name: s.Name, Timezone: s.Timezone, Labels: labels, Stages: stages, Privacy: privacy}
	pipeline.Look = func(ctx context.Context, camera string) (scene codecs.Scene, err error) {
		ctx, cancel := context.WithTimeout(ctx, scenePatience)
		defer cancel()
		err = sceneTopic(camera).Ask(ctx, bus, sceneRequest{privacy}, &scene)
		return scene, err
	}
	if cluster != nil {
		pipeline.Cluster = func() dashboard.Cluster { return clusterOf(cluster.Census()) }
	}
	board := dashboard.New(pipeline)
	board.Expect(CamerasOf(s))
	return board
}

// PrivacyOf returns what a topology lets the dashboard show.
func PrivacyOf(s *spec.Spec) dashboard.Privacy {
	singleFaces := spec.SettingsOf[temporal.Settings](&s.Stages).AggregatesOnly == 0
	return dashboard.Privacy{Faces: singleFaces, Pictures: singleFaces && s.Pictures}
}

// CamerasOf returns the zones of each of a topology's cameras, by name.
func CamerasOf(s *spec.Spec) map[string]codecs.Outlines {
	zones := map[string]codecs.Outlines{}
	cameras, _ := s.Split()
	for _, camera := range cameras {
		zones[camera.Name] = camera.Filter().Zones.Outlines()
	}
	return zones
}

func clusterOf(census link.Census) dashboard.Cluster {
	cluster := dashboard.Cluster{Broker: dashboard.Condition{State: dashboard.Up}}
	if !census.Reached {
		cluster.Broker = dashboard.Condition{State: dashboard.Down, Since: census.Echoed}
	}
	for _, w := range census.Workers {
		worker := dashboard.Worker{Name: w.Name, Stages: w.Stages, Condition: dashboard.Condition{State: dashboard.Up}}
		if w.Silent {
			worker.Condition = dashboard.Condition{State: dashboard.Down, Since: w.Heard}
		}
		cluster.Workers = append(cluster.Workers, worker)
	}
	return cluster
}
