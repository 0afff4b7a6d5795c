package results

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"mien/codecs"
)

// ManifestFormat is the version of the manifests.
const ManifestFormat = 1

// Manifest says what a run did. It holds no password.
type Manifest struct {
	Format  int       `json:"format"`
	Run     string    `json:"run"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	// Ended is absent while the run goes on, and after a crash.
	Ended    time.Time         `json:"ended,omitzero"`
	Models   map[string]string `json:"models"`
	Settings map[string]string `json:"settings"`
	Inputs   []Input           `json:"inputs"`
}

// Input is a source of a run.
type Input struct {
	Stream string `json:"stream"`
	// Path is a file's, from the root.
	Path string `json:"path,omitempty"`
	// Content is that of the file that was analysed. Manifests of format 1 may lack it.
	Content *codecs.Content `json:"content,omitempty"`
	// Zoned is set if only parts of the frame were watched.
	Zoned bool `json:"zoned,omitempty"`
	// Run is the one that last read the input, which after --resume may be an earlier one.
	Run string `json:"run,omitempty"`
	codecs.Outcome
}

// ManifestPath returns where a run's manifest is.
func ManifestPath(dir, run string) string { return filepath.Join(dir, "runs", run+".json") }

var manifestPattern = regexp.MustCompile(`/` + codecs.RunIDPattern + `\.json$`)

// ManifestPaths lists the manifests in a folder, oldest first.
func ManifestPaths(dir string) ([]string, error) {
	paths, err := glob(dir, "runs/*.json")
	return slices.DeleteFunc(paths, func(path string) bool { return !manifestPattern.MatchString(path) }), err
}

// Inputs returns each stream's entry in the latest manifest that has one, and the latest manifest.
func (f *Folder) Inputs() (inputs map[string]Input, latest Manifest, err error) {
	inputs = map[string]Input{}
	paths, err := ManifestPaths(f.Dir)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if latest = (Manifest{}); err == nil {
			err = json.Unmarshal(data, &latest)
		}
		if err != nil {
			return nil, latest, fmt.Errorf("%s cannot be read: %w", path, err)
		} else if latest.Format != ManifestFormat {
			return nil, latest, fmt.Errorf("%s has format %d, and this Mien reads format %d", path, latest.Format, ManifestFormat)
		}
		for _, input := range latest.Inputs {
			if _, known := inputs[input.Stream]; !known || input.Run == latest.Run {
				inputs[input.Stream] = input
			}
		}
	}
	return inputs, latest, err
}
