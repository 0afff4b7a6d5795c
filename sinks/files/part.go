package files

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/google/renameio/v2"

	"mien/sinks/format"
	"mien/sinks/results"
)

// part is a file that is being written outside its table's folder.
type part struct {
	*format.Writer
	path string
	file *renameio.PendingFile
}

func newPart(path results.Part, scratch string, schema *arrow.Schema) (*part, error) {
	if err := os.MkdirAll(filepath.Dir(string(path)), 0o777); err != nil {
		return nil, err
	}
	file, err := renameio.NewPendingFile(string(path), renameio.WithTempDir(scratch), renameio.WithPermissions(0o666))
	if err != nil {
		return nil, err
	}
	writer, err := path.Format().NewWriter(file, schema, false)
	if err != nil {
		return nil, errors.Join(err, file.Cleanup())
	}
	return &part{writer, string(path), file}, nil
}

// publish syncs the closed file and moves it into its table's folder.
func (p *part) publish() error {
	if err := p.file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	folder := filepath.Dir(p.path)
	return errors.Join(syncDir(folder), syncDir(filepath.Dir(folder)))
}

// discard deletes the file unless it was published.
func (p *part) discard() { _ = p.file.Cleanup() }
