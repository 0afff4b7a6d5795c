package outbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/renameio/v2"
)

// queue keeps batches of rows in a folder, a file for each. One goroutine adds them, and another takes them.
type queue struct {
	dir string
	// limit is the most rows that wait.
	limit int
	// added wakes the taker.
	added chan struct{}

	mutex   sync.Mutex
	batches []batch
	rows    int
	last    uint64
}

// batch is a file of JSON lines. Its name sorts by its number.
type batch struct {
	number uint64
	rows   int
}

const batchName = "%020d-%d.jsonl"

func (q *queue) path(b batch) string {
	return filepath.Join(q.dir, fmt.Sprintf(batchName, b.number, b.rows))
}

// openQueue takes up the batches that an earlier run left.
func openQueue(dir string, limit int) (*queue, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	q := &queue{dir: dir, limit: limit, added: make(chan struct{}, 1)}
	for _, entry := range entries {
		var b batch
		if _, err := fmt.Sscanf(entry.Name(), batchName, &b.number, &b.rows); err == nil {
			q.append(b)
		}
	}
	return q, nil
}

func (q *queue) append(b batch) {
	q.batches = append(q.batches, b)
	q.rows += b.rows
	q.last = b.number
}

// add stores lines. It drops the oldest batches that are over the limit, and counts their rows.
func (q *queue) add(lines []byte) (dropped int, err error) {
	b := batch{q.last + 1, bytes.Count(lines, []byte("\n"))}
	if err := os.MkdirAll(q.dir, 0o700); err != nil {
		return 0, err
	}
	if err := renameio.WriteFile(q.path(b), lines, 0o600, renameio.WithTempDir(q.dir)); err != nil {
		return 0, err
	}
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.append(b)
	for q.rows > q.limit && len(q.batches) > 1 {
		dropped += q.batches[0].rows
		q.removeFirst()
	}
	select {
	case q.added <- struct{}{}:
	default:
	}
	return dropped, nil
}

func (q *queue) removeFirst() {
	_ = os.Remove(q.path(q.batches[0])) // If it stays, the next run sends its rows again.
	q.rows -= q.batches[0].rows
	q.batches = q.batches[1:]
}

// first returns the oldest batch, and how many rows wait in all.
func (q *queue) first() (oldest batch, waiting int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.batches) > 0 {
		oldest = q.batches[0]
	}
	return oldest, q.rows
}

// done removes a batch, unless it was dropped meanwhile.
func (q *queue) done(b batch) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.batches) > 0 && q.batches[0] == b {
		q.removeFirst()
	}
}
