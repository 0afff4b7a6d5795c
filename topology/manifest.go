package topology

import (
	"maps"
	"slices"
	"strings"
	"time"

	"mien/internal/setting"
	"mien/sinks/results"
	"mien/stages"
	"mien/topology/link"
	"mien/topology/spec"
)

// manifest describes the run. Its settings are the keys that change rows. Where sources differ in a
// key, it has all their values.
func (p *process) manifest() results.Manifest {
	values := map[string]map[string]bool{}
	add := func(name, value string) {
		if values[name] == nil {
			values[name] = map[string]bool{}
		}
		values[name][value] = true
	}
	add("model", p.Plan.Model.String())
	add("duration", p.Duration.String())
	for _, value := range p.spec.RowValues() {
		add(value.Name, value.Text)
	}

	m := results.Manifest{Started: time.Now().UTC(), Timezone: p.spec.Timezone, Settings: map[string]string{}}
	for _, source := range p.spec.Sources {
		for _, value := range setting.RowValues(&source) {
			if value.Path != "frame_rate" { // It is each input's own, so one folder may gain files of any rate.
				add(value.Path, value.Text)
			}
		}
		zoned := len(source.Zones.Watch)+len(source.Zones.Ignore) > 0
		input := results.Input{Stream: source.Name, Path: source.RealPath(), FrameRate: source.FrameRate, Zoned: zoned}
		m.Inputs = append(m.Inputs, input)
	}
	for name, texts := range values {
		m.Settings[name] = strings.Join(slices.Sorted(maps.Keys(texts)), ", ")
	}
	return m
}

// fingerprint sums up what decides a pipeline's rows. It leaves out passwords, and what may differ
// from host to host: paths, addresses to listen on, workers and batches.
func fingerprint(s *spec.Spec, plan stages.Plan) link.Fingerprint {
	sources := map[string]string{}
	for _, source := range s.Sources {
		chosen := setting.Chosen(setting.RowValues(&source)...)
		if source.Live() {
			chosen["url"] = source.Public()
		}
		sources[source.Name] = setting.Digest(chosen)
	}
	return link.Fingerprint{
		"release": stages.Method,
		"model":   plan.Model.Digest,
		"sources": setting.Digest(sources),
		"stages":  setting.Digest(setting.Chosen(s.RowValues()...)),
	}
}
