package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"mien/sinks/format"
	"mien/sinks/results"
)

// Output is a folder for the tables in one format.
type Output struct {
	Dir    string
	Format format.Format
	// Retain is how long the parts of cameras are kept; 0 is for ever.
	Retain time.Duration
}

func (o Output) private(name string) string { return filepath.Join(o.Dir, ".mien", name) }
func (o Output) state() string              { return o.private("state.json") }
func (o Output) scratch() string            { return o.private("tmp") }
func (o Output) damaged() string            { return o.private("damaged") }
func (o Output) journal(n int) string       { return o.private(fmt.Sprintf("journal-%06d", n)) }

// lacks reports whether a table has no part.
func (o Output) lacks(table string) bool {
	parts, _ := results.Parts(o.Dir, table) // Only a wrong pattern fails.
	return len(parts) == 0
}

// remove deletes files, and the folder of each day that this leaves empty.
func remove[Path ~string](paths ...Path) error {
	for _, path := range paths {
		if err := os.Remove(string(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if dated(results.Part(path)) {
			_ = os.Remove(filepath.Dir(string(path))) // It stays if it holds anything else.
		}
	}
	return nil
}

// expire deletes the parts of cameras that are older than Retain.
func (o Output) expire() error {
	parts, err := results.Parts(o.Dir, "")
	for _, part := range parts {
		info, statErr := os.Stat(string(part))
		if statErr == nil && dated(part) && time.Since(info.ModTime()) > o.Retain {
			err = errors.Join(err, remove(part))
		}
	}
	return err
}

// clear deletes all that Mien wrote. The state goes last, so that it tells what a half cleared folder lacks.
func (o Output) clear() error {
	journals, journalsErr := results.Journals(o.Dir)
	manifests, manifestsErr := results.ManifestPaths(o.Dir)
	parts, partsErr := results.Parts(o.Dir, "")
	if err := errors.Join(journalsErr, manifestsErr, partsErr); err != nil {
		return err
	}
	if err := errors.Join(o.removeReports(), os.RemoveAll(o.damaged()), remove(journals...)); err != nil {
		return err
	}
	if err := remove(parts...); err != nil {
		return err
	}
	return remove(append(manifests, o.state())...)
}
