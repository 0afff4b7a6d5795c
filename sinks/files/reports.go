package files

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// reportHead is how many of a page's first bytes tell whether it is a report.
const reportHead = 1024

// reportPattern matches a report's generator tag, or the exact start of a report of format 1, which has none.
var reportPattern = regexp.MustCompile(`<meta name="generator" content="Mien[ "]` +
	`|^<!doctype html>\n<html lang="en">\n(<meta .*>\n){3}<link rel="icon" href="data:,">\n<title>Mien: `)

// removeReports deletes the pages that mien report wrote in the folder, since they may hold face photos.
// It follows no link, and leaves alone the folders within that hold results of their own.
func (o Output) removeReports() error {
	return fs.WalkDir(os.DirFS(o.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // A folder that cannot be listed is not Mien's.
		}
		path := filepath.Join(o.Dir, name)
		if entry.IsDir() && name != "." {
			if _, err := os.Stat(Output{Dir: path}.private("")); err == nil {
				return fs.SkipDir
			}
		}
		if entry.Type().IsRegular() && isReport(path) {
			return remove(path)
		}
		return nil
	})
}

func isReport(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	if extension != ".html" && extension != ".htm" {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, reportHead)) // What cannot be read does not match.
	return reportPattern.Match(head)
}
