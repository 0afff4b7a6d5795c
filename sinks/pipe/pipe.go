// Package pipe is the sink that writes one table to another program.
package pipe

import (
	"cmp"
	"io"
	"sync"

	"mien/codecs"
	"mien/sinks/format"
)

// Pipe loses no row: a slow reader slows a file down, and has a camera drop frames at their source.
// It is safe for concurrent use.
type Pipe struct {
	mutex  sync.Mutex
	batch  *codecs.Batch
	writer *format.Writer
}

// New starts a table on w.
func New(w io.Writer, f format.Format, table codecs.Table, run codecs.Run) (*Pipe, error) {
	batch := codecs.NewBatch(table, run)
	writer, err := f.NewWriter(w, batch.Schema(), true)
	return &Pipe{batch: batch, writer: writer}, err
}

// Write gathers the frames' rows.
func (p *Pipe) Write(frames []*codecs.Frame) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, f := range frames {
		p.batch.Append(f)
	}
	if p.batch.Full() {
		return p.batch.Flush(p.writer.Write)
	}
	return nil
}

// Flush writes the rows that have gathered.
func (p *Pipe) Flush() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.batch.Flush(p.writer.Write)
}

// Close ends the table.
func (p *Pipe) Close() error { return cmp.Or(p.Flush(), p.writer.Close()) }
