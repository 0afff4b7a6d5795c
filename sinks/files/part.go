package files

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/google/renameio/v2"

	"mien/codecs"
)

// batchBytes is the journal's bytes that make a record batch, and so bounds the memory that writing takes.
const batchBytes = 4 << 20

// part is an Arrow IPC file that is being written outside its table's folder.
type part struct {
	path    string
	table   codecs.Table
	file    *renameio.PendingFile
	writer  *ipc.FileWriter
	builder *array.RecordBuilder
	pending int
}

func newPart(path, scratch string, table codecs.Table, run codecs.Run) (*part, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(scratch), renameio.WithPermissions(0o666))
	if err != nil {
		return nil, err
	}
	schema := table.Schema(run)
	writer, err := ipc.NewFileWriter(file, ipc.WithSchema(schema))
	if err != nil {
		return nil, errors.Join(err, file.Cleanup())
	}
	return &part{path, table, file, writer, array.NewRecordBuilder(memory.DefaultAllocator, schema), 0}, nil
}

// append adds the rows of a frame that took size bytes in the journal.
func (p *part) append(f *codecs.Frame, size int) error {
	p.table.Append(p.builder, f)
	if p.pending += size; p.pending < batchBytes {
		return nil
	}
	p.pending = 0
	return p.flush()
}

func (p *part) flush() error {
	if p.builder.Field(0).Len() == 0 {
		return nil
	}
	record := p.builder.NewRecord()
	defer record.Release()
	return p.writer.Write(record)
}

// finish completes the file, still out of sight.
func (p *part) finish() error {
	if err := p.flush(); err != nil {
		return err
	}
	return p.writer.Close()
}

// publish syncs the finished file and moves it into its table's folder.
func (p *part) publish() error {
	if err := p.file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	folder := filepath.Dir(p.path)
	return errors.Join(syncDir(folder), syncDir(filepath.Dir(folder)))
}

// discard deletes the file unless it was published.
func (p *part) discard() { _ = p.file.Cleanup() }
