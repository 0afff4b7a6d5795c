package files

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"mien/codecs"
	"mien/sinks/results"
)

// writeManifest gives each folder the run's manifest, with the inputs as the parts hold them.
func (s *store) writeManifest(ended time.Time) error {
	manifest := s.manifest
	manifest.Format = results.ManifestFormat
	manifest.Run = s.run.ID
	manifest.Version = codecs.Release()
	manifest.Models = s.run.Models
	manifest.Ended = ended
	manifest.Inputs = slices.Clone(manifest.Inputs)
	for i := range manifest.Inputs {
		manifest.Inputs[i].Content = nil // Only the stored rows tell it.
	}
	return s.saveManifest(manifest)
}

// updateManifest brings the manifest of a journal's run up to date with the state, and with how late the
// journal's rows are filed.
func (s *store) updateManifest(run string, daysLate map[string]int) error {
	if run == s.run.ID {
		raise(s.manifest.DaysLate, daysLate)
		return s.writeManifest(time.Time{})
	}
	manifest, err := results.ReadManifest(results.ManifestPath(s.home.Dir, run))
	if err != nil { // It was deleted or damaged, and the run's rows still need their inputs listed.
		manifest = results.Manifest{Format: results.ManifestFormat, Run: run, Settings: s.state.Settings}
	}
	if manifest.DaysLate != nil { // Otherwise the run's earlier parts were not counted.
		raise(manifest.DaysLate, daysLate)
	}
	return s.saveManifest(manifest)
}

func raise(counts, to map[string]int) {
	for key, count := range to {
		counts[key] = max(counts[key], count)
	}
}

func (s *store) saveManifest(manifest results.Manifest) error {
	manifest.Inputs = listInputs(manifest, s.state.Streams)
	for _, o := range s.outputs {
		path := results.ManifestPath(o.Dir, manifest.Run)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := writeJSON(path, manifest, o.scratch()); err != nil {
			return err
		}
	}
	return nil
}

// listInputs returns a manifest's inputs as their streams stand, each once and under its stored name.
// After them come the run's other streams, such as a camera that a reload has added.
func listInputs(manifest results.Manifest, streams map[codecs.Token]codecs.Position) (inputs []results.Input) {
	tokens := slices.Sorted(maps.Keys(streams))
	byPath := map[string]codecs.Token{}
	byName := map[string]codecs.Token{} // A manifest that was read back has lost what is not UTF-8.
	for _, token := range tokens {
		byPath[streams[token].Path] = token
		byName[plainName(streams[token].Name)] = token
	}
	listed := map[codecs.Token]bool{}
	list := func(input results.Input, token codecs.Token) {
		if !listed[token] {
			listed[token] = true
			inputs = append(inputs, withPosition(input, streams[token]))
		}
	}
	for _, input := range manifest.Inputs {
		token := codecs.TokenOf(input.Stream)
		if _, known := streams[token]; !known {
			stored := byName[plainName(input.Stream)]
			if stored == "" && input.Path != "" {
				stored = byPath[codecs.RealPath(input.Path)]
			}
			token = cmp.Or(stored, token)
		}
		list(input, token)
	}
	for _, token := range tokens {
		if streams[token].Last.Run == manifest.Run {
			list(results.Input{Path: streams[token].Path}, token)
		}
	}
	return inputs
}

// withPosition returns an input with what its stream's position says of it. The position is zero if
// the stream is not stored.
func withPosition(input results.Input, position codecs.Position) results.Input {
	if position.Last.Run < input.Run { // The state is older than the manifest.
		return input
	}
	input.Stream = cmp.Or(position.Name, input.Stream)
	input.Run = position.Last.Run
	input.Outcome = codecs.Outcome{Status: codecs.Interrupted}
	if position.End != nil && !position.Stale {
		input.Outcome = *position.End
	}
	switch origin := position.Origin; {
	case origin == nil:
	case origin.Content == (codecs.Content{}):
		input.Content = nil
	default:
		input.Content = &origin.Content
	}
	return input
}

// fillPaths gives the streams of format 1, and those known only by their rows, the paths
// that the manifests have for them.
func fillPaths(home Output, streams map[codecs.Token]codecs.Position) {
	inputs := sync.OnceValue(func() map[string]results.Input {
		inputs, _, _ := (&results.Folder{Dir: home.Dir}).Inputs() // Without a path, a stream is still known by its name.
		return inputs
	})
	for token, position := range streams {
		if position.Path != "" || position.Origin != nil || position.Time != 0 {
			continue
		}
		if path := inputs()[position.Name].Path; path != "" {
			position.Path = codecs.RealPath(path)
			streams[token] = position
		}
	}
}
