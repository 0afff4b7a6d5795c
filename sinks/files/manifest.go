package files

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mien/codecs"
	"mien/sinks/results"
)

// writeManifest gives each folder the run's manifest, with the inputs' outcomes as they stand.
func (f *Folder) writeManifest(ended time.Time) error {
	m, listed := f.options.Manifest, map[codecs.Token]bool{}
	m.Format, m.Run, m.Version, m.Models, m.Ended, m.Inputs = results.ManifestFormat, f.run.ID, codecs.Release(), f.run.Models, ended, slices.Clone(m.Inputs)
	for _, input := range m.Inputs {
		listed[codecs.TokenOf(input.Stream)] = true
	}
	for _, token := range slices.Sorted(maps.Keys(f.streams)) {
		if position := f.streams[token]; !listed[token] && position.Last.Run == f.run.ID { // a camera that a reload has added
			m.Inputs = append(m.Inputs, results.Input{Stream: position.Name})
		}
	}
	for i := range m.Inputs {
		position := f.streams[codecs.TokenOf(m.Inputs[i].Stream)]
		if m.Inputs[i].Run, m.Inputs[i].Status = position.Last.Run, codecs.Interrupted; position.End != nil {
			m.Inputs[i].Outcome = *position.End
		}
	}
	for _, o := range f.options.Outputs {
		path := results.ManifestPath(o.Dir, f.run.ID)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := writeJSON(path, m, o.scratch()); err != nil {
			return err
		}
	}
	return nil
}
