package outbox

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"mien/codecs"
	"mien/internal/setting"
	"mien/sinks/format"
)

// Choice is the key of a sink that says which rows it sends.
type Choice struct {
	Tables []string `yaml:"tables" max:"5" doc:"Those whose rows it sends, of events, visits, windows, tracks and episodes. By default events and visits."`
}

// Settle checks the choice, and fills in the default.
func (c *Choice) Settle() error {
	// Frames and faces have too many rows for a message each.
	possible := []string{"events", "visits", "windows", "tracks", "episodes"}
	for _, name := range c.Tables {
		if !slices.Contains(possible, name) {
			return setting.Errorf("tables", "must list some of %s", strings.Join(possible, ", "))
		}
	}
	if len(c.Tables) == 0 {
		c.Tables = possible[:2]
	}
	return nil
}

// renderer writes a table's rows as lines of JSON, each with the table's name and an id.
type renderer struct {
	table  codecs.Table
	batch  *codecs.Batch
	plain  bytes.Buffer
	writer *format.Writer
}

func newRenderer(table codecs.Table, run codecs.Run) (r *renderer, err error) {
	r = &renderer{table: table, batch: codecs.NewBatch(table, run)}
	r.writer, err = format.JSONL.NewWriter(&r.plain, r.batch.Schema(), true)
	return r, err
}

// appendRows appends those of a frame. A frame that comes again gives the same ids.
func (r *renderer) appendRows(lines []byte, f *codecs.Frame) ([]byte, error) {
	if r.table.Rows(f) == 0 {
		return lines, nil
	}
	r.plain.Reset()
	r.batch.Append(f)
	err := r.batch.Flush(r.writer.Write)
	for line := range bytes.Lines(r.plain.Bytes()) {
		lines = fmt.Appendf(lines, `{"table":%q,`, r.table.Name)
		if !r.batch.Schema().HasField("id") {
			sum := sha256.Sum256(line)
			lines = fmt.Appendf(lines, `"id":"%x",`, sum[:12])
		}
		lines = append(lines, line[len("{"):]...)
	}
	return lines, err
}
