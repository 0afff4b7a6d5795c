package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"mien/codecs"
)

// layout is the path of an output folder, and knows where things are in it.
type layout string

const datePrefix = "date="

var partPattern = regexp.MustCompile(`^part-` + codecs.RunIDPattern + `-\d{6,}\.arrow$`)

func partName(run string, journal int) string { return fmt.Sprintf("part-%s-%06d.arrow", run, journal) }

func (l layout) private(name string) string { return filepath.Join(string(l), ".mien", name) }
func (l layout) state() string              { return l.private("state.json") }
func (l layout) scratch() string            { return l.private("tmp") }
func (l layout) journal(n int) string       { return l.private(fmt.Sprintf("journal-%06d", n)) }

// folder returns where a frame's rows in a table belong.
func (l layout) folder(table string, f *codecs.Frame) string {
	if f.Time == 0 {
		return filepath.Join(string(l), table)
	}
	return filepath.Join(string(l), table, datePrefix+f.Arrival().Format(time.DateOnly))
}

// journals lists the journals that exist.
func (l layout) journals() ([]string, error) {
	names, err := fs.Glob(os.DirFS(l.private("")), "journal-*")
	for i, name := range names {
		names[i] = l.private(name)
	}
	return names, err
}

// parts lists the part files that Mien wrote to a table, or to any for "".
func (l layout) parts(table string) (paths []string, err error) {
	for _, t := range codecs.Tables(codecs.Run{}) {
		if table != "" && table != t.Name {
			continue
		}
		for _, pattern := range []string{"/part-*", "/" + datePrefix + "*/part-*"} {
			names, err := fs.Glob(os.DirFS(string(l)), t.Name+pattern)
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				if partPattern.MatchString(filepath.Base(name)) {
					paths = append(paths, filepath.Join(string(l), name))
				}
			}
		}
	}
	return paths, nil
}

func dated(part string) bool { return strings.HasPrefix(filepath.Base(filepath.Dir(part)), datePrefix) }

// remove deletes files, and the folder of each day that this leaves empty.
func remove(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if dated(path) {
			_ = os.Remove(filepath.Dir(path)) // It stays if it holds anything else.
		}
	}
	return nil
}

// expire deletes the parts of cameras that were written before a time.
func (l layout) expire(before time.Time) error {
	parts, err := l.parts("")
	for _, part := range parts {
		if info, statErr := os.Stat(part); statErr == nil && dated(part) && info.ModTime().Before(before) {
			err = errors.Join(err, remove(part))
		}
	}
	return err
}
