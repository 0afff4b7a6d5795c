package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"mien/codecs"
	"mien/sinks/format"
)

const stateFormat = 1

// state is what the part files hold, as of the last roll. It is stored as JSON.
type state struct {
	Format int `json:"format"`
	// Type and Settings are those of the last run.
	Type     format.Format     `json:"type"`
	Settings map[string]string `json:"settings"`
	// Rolled is the number of the last journal that is wholly in part files.
	Rolled  int                              `json:"rolled"`
	Labels  []string                         `json:"labels"`
	Streams map[codecs.Token]codecs.Position `json:"streams"`
}

func readState(path string) (state, error) {
	s := state{Format: stateFormat, Streams: map[codecs.Token]codecs.Position{}}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	if err := json.Unmarshal(data, &s); err != nil || s.Streams == nil {
		return s, fmt.Errorf("%s is damaged; the tables are not affected, but a new run needs another folder or --overwrite", path)
	}
	if s.Format != stateFormat {
		return s, fmt.Errorf("%s has format %d, and this Mien reads format %d", path, s.Format, stateFormat)
	}
	return s, nil
}

// writeJSON replaces a file whole, by way of the folder scratch.
func writeJSON(path string, value any, scratch string) error {
	data, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(path, append(data, '\n'), 0o666, renameio.WithTempDir(scratch)); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

func advance(streams map[codecs.Token]codecs.Position, f *codecs.Frame) {
	position := streams[f.Stream]
	position.Advance(f)
	streams[f.Stream] = position
}
