package files

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"mien/codecs"
)

// A journal is a series of entries: a codecs.Run, then a codecs.Frame each. An entry is its length
// and its CRC-32C, four little-endian bytes each, and then what codecs.Marshal gives.
const entryHeader = 8

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type journal struct {
	file    *os.File
	size    int64
	started time.Time
	buffer  []byte
}

func createJournal(path string, run codecs.Run) (*journal, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	j := &journal{file: file, started: time.Now()}
	j.add(run)
	if err := errors.Join(j.flush(), syncDir(filepath.Dir(path))); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return j, nil
}

func (j *journal) add(value any) {
	data := codecs.Marshal(value)
	j.buffer = binary.LittleEndian.AppendUint32(j.buffer, uint32(len(data)))
	j.buffer = binary.LittleEndian.AppendUint32(j.buffer, crc32.Checksum(data, castagnoli))
	j.buffer = append(j.buffer, data...)
}

// flush hands the added entries to the system, where they outlive this process.
func (j *journal) flush() error {
	n, err := j.file.Write(j.buffer)
	j.size, j.buffer = j.size+int64(n), j.buffer[:0]
	return err
}

// entries reads a journal.
type entries struct {
	reader *bufio.Reader
	// left counts the bytes not yet read.
	left int
	data []byte
}

func readJournal(file io.Reader, size int64) *entries {
	return &entries{reader: bufio.NewReaderSize(file, 1<<16), left: int(size)}
}

// next reads an entry into value. It returns io.EOF at the end, which is the first entry that is not
// whole: a crash tears only what was not yet synced, and so not yet acknowledged.
func (e *entries) next(value any) error {
	var header [entryHeader]byte
	_, err := io.ReadFull(e.reader, header[:])
	if err == nil {
		size := int(binary.LittleEndian.Uint32(header[:]))
		if e.left -= entryHeader + size; size == 0 || e.left < 0 {
			return io.EOF
		}
		e.data = append(e.data[:0], make([]byte, size)...)
		_, err = io.ReadFull(e.reader, e.data)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return io.EOF
	case err != nil:
		return err
	case crc32.Checksum(e.data, castagnoli) != binary.LittleEndian.Uint32(header[4:]):
		return io.EOF
	}
	if err := codecs.Unmarshal(e.data, value); err != nil {
		return fmt.Errorf("an entry cannot be read: %s", err.Error()) // not wrapped: it must not pass for the end
	}
	return nil
}

// frames yields the entries that are left, and last the error that ends them. It decodes ahead, on another core.
func (e *entries) frames(yield func(*codecs.Frame, error) bool) {
	const chunk = 1 << 18 // bytes
	var err error
	var decoder sync.WaitGroup
	chunks, done := make(chan []*codecs.Frame, 2), make(chan struct{})
	defer decoder.Wait()
	defer close(done)
	decoder.Go(func() {
		defer close(chunks)
		for err == nil {
			var frames []*codecs.Frame
			for until := e.left - chunk; err == nil && e.left > until; {
				f := new(codecs.Frame)
				if err = e.next(f); err == nil {
					frames = append(frames, f)
				}
			}
			select {
			case chunks <- frames:
			case <-done:
				return
			}
		}
	})
	for frames := range chunks {
		for _, f := range frames {
			if !yield(f, nil) {
				return
			}
		}
	}
	yield(nil, err)
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
