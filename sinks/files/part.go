package files

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/google/renameio/v2"

	"mien/sinks/format"
	"mien/sinks/results"
)

// location is a part's path, and the index of its output.
type location struct {
	output int
	path   results.Part
}

// part is a file that is being written outside its table's folder.
type part struct {
	location
	file *renameio.PendingFile
	// writer is nil for a copy, which is written straight to file.
	writer *format.Writer
	// size is known once the part is finished.
	size int64
}

// newCopy starts a file that can take a part's place, with that part's mode if it is there.
func (s *store) newCopy(at location) (*part, error) {
	file, err := renameio.NewPendingFile(string(at.path), renameio.WithTempDir(s.outputs[at.output].scratch()),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	return &part{location: at, file: file}, err
}

func (s *store) newPart(output int, path results.Part, schema *arrow.Schema) (*part, error) {
	p, err := s.newCopy(location{output, path})
	if err != nil {
		return nil, err
	}
	p.writer, err = path.Format().NewWriter(p.file, schema, false)
	if err != nil {
		return nil, errors.Join(err, p.file.Cleanup())
	}
	return p, nil
}

// finish ends the file, and syncs it.
func (p *part) finish() (err error) {
	if p.writer != nil {
		if err := p.writer.Close(); err != nil {
			return err
		}
	}
	p.size, err = p.file.Seek(0, io.SeekCurrent)
	return errors.Join(err, p.file.Sync())
}

// publish moves the finished file into its table's folder.
func (p *part) publish() error {
	folder := filepath.Dir(string(p.path))
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if err := p.file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return errors.Join(syncDir(folder), syncDir(filepath.Dir(folder)))
}

// discard deletes the file unless it was published.
func (p *part) discard() { _ = p.file.Cleanup() }

// recordSize notes a part in the state. Those of cameras are left out, since they may go at any time.
func (s *store) recordSize(at location, size int64) {
	if !dated(at.path) {
		s.state.Parts[at.output][partKey(at.path)] = size
	}
}

func dated(part results.Part) bool {
	_, dated := part.Day()
	return dated
}
