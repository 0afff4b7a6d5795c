package destination

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"mien/codecs"
	"mien/sinks/results"
)

// resolve returns a path from the root with no link in it. The file need not exist, but its folder must.
func resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = here + "/" + path // Join would drop "link/..", which need not lead back.
	}
	if _, err := os.Lstat(path); err == nil {
		target, err := filepath.EvalSymlinks(path)
		if errors.Is(err, fs.ErrNotExist) {
			return "", errors.New("it is a link that leads to no file")
		}
		return target, err
	}
	folder, name := filepath.Split(path)
	folder, err := filepath.EvalSymlinks(folder)
	return filepath.Join(folder, name), err
}

// inResults reports whether a path lies in a folder that mien run keeps: a table's, that of the
// manifests, or .mien. The top of a results folder is free for other files.
func inResults(path string) bool {
	path, err := filepath.Abs(path)
	if err != nil {
		return false
	}
	// A table's folder may have been moved or renamed, with or without a link in its place.
	if holdsParts(filepath.Dir(path)) {
		return true
	}
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		name := filepath.Base(folder)
		_, isTable := codecs.TableNamed(codecs.Run{}, name)
		if name == ".mien" || (isTable || name == "runs") && isResults(filepath.Dir(folder)) {
			return true
		}
	}
	return false
}

// isResults also knows a copy of a results folder that lacks .mien.
func isResults(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, ".mien")); err == nil {
		return true
	}
	parts, _ := results.Parts(dir, "")
	manifests, _ := results.ManifestPaths(dir)
	return len(parts)+len(manifests) > 0
}

var partName = regexp.MustCompile(`^part-` + codecs.RunIDPattern + `-`)

func holdsParts(dir string) bool {
	names, _ := fs.Glob(os.DirFS(dir), "part-*")
	return slices.ContainsFunc(names, partName.MatchString)
}
