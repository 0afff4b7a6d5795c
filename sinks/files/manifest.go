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
	m := f.options.Manifest
	m.Format = results.ManifestFormat
	m.Run = f.run.ID
	m.Version = codecs.Release()
	m.Models = f.run.Models
	m.Ended = ended
	m.Inputs = listInputs(m, f.streams)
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

// listInputs returns a manifest's inputs as their streams stand, each once and under its stored name.
// After them come the run's other streams, such as a camera that a reload has added.
func listInputs(manifest results.Manifest, streams map[codecs.Token]codecs.Position) (inputs []results.Input) {
	tokens := slices.Sorted(maps.Keys(streams))
	nameOfPath := map[string]string{}
	for _, token := range tokens {
		nameOfPath[streams[token].Path] = streams[token].Name
	}
	listed := map[string]bool{}
	list := func(input results.Input) {
		if !listed[input.Stream] {
			listed[input.Stream] = true
			inputs = append(inputs, withPosition(input, streams[codecs.TokenOf(input.Stream)]))
		}
	}
	for _, input := range manifest.Inputs {
		_, known := streams[codecs.TokenOf(input.Stream)]
		if !known && input.Path != "" {
			if stored, found := nameOfPath[resolveLinks(input.Path)]; found {
				input.Stream = stored
			}
		}
		list(input)
	}
	for _, token := range tokens {
		if position := streams[token]; position.Last.Run == manifest.Run {
			list(results.Input{Stream: position.Name, Path: position.Path})
		}
	}
	return inputs
}

// withPosition returns an input with what its stream's position says of it.
func withPosition(input results.Input, position codecs.Position) results.Input {
	input.Run = position.Last.Run
	input.Outcome = codecs.Outcome{Status: codecs.Interrupted}
	if position.End != nil {
		input.Outcome = *position.End
	}
	input.Content = nil
	if position.Origin != nil && position.Origin.Content != (codecs.Content{}) {
		input.Content = &position.Origin.Content
	}
	return input
}

// fillPaths gives the streams of format 1 the paths that the manifests have for them.
func fillPaths(home Output, streams map[codecs.Token]codecs.Position) {
	inputs, _, _ := (&results.Folder{Dir: home.Dir}).Inputs() // Without a path, a stream is still known by its name.
	for token, position := range streams {
		path := inputs[position.Name].Path
		if position.Path == "" && position.Origin == nil && path != "" {
			position.Path = resolveLinks(path)
			streams[token] = position
		}
	}
}

// resolveLinks returns a path with no link in it, or the same path if there is no such file.
func resolveLinks(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	return resolved
}
