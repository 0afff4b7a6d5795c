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
	// Timezone is the topology's, if it has one.
	Timezone string `json:"timezone,omitempty"`
	// DaysLate has, for each table, the most days by which a row is filed after the day of its time. A table
	// that it lacks has no such row. It is nil if the run did not count them.
	DaysLate map[string]int `json:"days_late,omitzero"`
}

// Input is a source of a run.
type Input struct {
	Stream string `json:"stream"`
	// Path is a file's, from the root.
	Path string `json:"path,omitempty"`
	// Content is that of the file that was analysed. Manifests of format 1 may lack it.
	Content *codecs.Content `json:"content,omitempty"`
	// FrameRate is the one that the user gave for a file, if any.
	FrameRate float64 `json:"frame_rate,omitempty"`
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

// ReadManifest reads the manifest at path.
func ReadManifest(path string) (Manifest, error) {
	var manifest Manifest
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	if err != nil {
		return Manifest{}, fmt.Errorf("%s cannot be read: %w", path, err)
	}
	if manifest.Format != ManifestFormat {
		return Manifest{}, fmt.Errorf("%s has format %d, and this Mien reads format %d", path, manifest.Format, ManifestFormat)
	}
	return manifest, nil
}

// manifests reads the folder's manifests, oldest first.
func (f *Folder) manifests() (all []Manifest, err error) {
	paths, err := ManifestPaths(f.Dir)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		manifest, err := ReadManifest(path)
		if err != nil {
			return nil, err
		}
		all = append(all, manifest)
	}
	return all, nil
}

// Inputs returns each stream's entry in the manifest of the run that last read it, and the latest
// manifest. A file has its Content as soon as it has rows, unless format 1 stored them.
func (f *Folder) Inputs() (inputs map[string]Input, latest Manifest, err error) {
	manifests, err := f.manifests()
	if err != nil {
		return nil, latest, err
	}
	inputs = map[string]Input{}
	for _, latest = range manifests {
		for _, input := range latest.Inputs {
			_, known := inputs[input.Stream]
			if !known || input.Run == latest.Run {
				inputs[input.Stream] = input
			}
		}
	}
	return inputs, latest, nil
}
