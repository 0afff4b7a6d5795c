package topology

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mien/codecs/video"
	"mien/sinks/results"
	"mien/topology/spec"
)

// manifest describes the run. Its settings are those that change rows.
func (p *process) manifest() results.Manifest {
	stages := p.spec.Stages
	ofSources := func(value func(spec.Source) float64) string {
		values := map[string]bool{}
		for _, source := range p.spec.Sources {
			values[fmt.Sprint(value(source))] = true
		}
		return strings.Join(slices.Sorted(maps.Keys(values)), ", ")
	}
	m := results.Manifest{Started: time.Now().UTC(), Settings: map[string]string{
		"model":           p.Model.String(),
		"duration":        p.Duration.String(),
		"fps":             ofSources(func(s spec.Source) float64 { return s.FPS }),
		"min_face":        ofSources(func(s spec.Source) float64 { return s.MinFace }),
		"fov":             ofSources(func(s spec.Source) float64 { return s.FOV }),
		"gaze":            fmt.Sprint(stages.Landmarks.Gaze),
		"descriptors":     strings.Join(stages.Describe.Descriptors, ","),
		"calibrate":       fmt.Sprint(stages.Temporal.Calibrate),
		"window":          stages.Temporal.Window.String(),
		"aggregates_only": fmt.Sprint(stages.Temporal.AggregatesOnly),
	}}
	for _, source := range p.spec.Sources {
		input := results.Input{Stream: source.Name, Zoned: len(source.Zones.Watch)+len(source.Zones.Ignore) > 0}
		if !source.Live() && source.URL != video.Stdin {
			input.Path, _ = filepath.Abs(source.URL) // With no working folder, there is no path to give.
		}
		m.Inputs = append(m.Inputs, input)
	}
	return m
}
