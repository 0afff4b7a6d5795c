package files

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mien/sinks/web"
)

// reportHead is how many of a page's first bytes tell whether it is a report.
const reportHead = 1024

var generatorTag = regexp.MustCompile(`<meta name="generator" content="Mien[ "]`)

// comparisonTitle starts the title of the page that compares models, which shows nothing of a folder.
const comparisonTitle = "Mien: models on "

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
	head, _ := io.ReadAll(io.LimitReader(file, reportHead))         // What cannot be read does not match.
	title := web.Title(io.MultiReader(bytes.NewReader(head), file)) // It also knows the pages of format 1.
	return !strings.HasPrefix(title, comparisonTitle) && (title != "" || generatorTag.Match(head))
}
