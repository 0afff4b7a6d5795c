package files

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"mien/codecs"
)

// A journal is a series of entries: a codecs.Run, then a codecs.Frame each. An entry is its length
// and its CRC-32C, four little-endian bytes each, and then what codecs.Marshal gives.
const entryHeader = 8

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// journal is one that is being written.
type journal struct {
	file    *os.File
	number  int
	started time.Time
	// size counts the bytes in the file, and buffer has those that follow.
	size     int64
	buffer   []byte
	replaced replacements
}

func createJournal(home Output, number int, run codecs.Run) (*journal, error) {
	path := home.journal(number)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	j := &journal{file: file, number: number, started: time.Now(), replaced: replacements{}}
	j.buffer = appendEntry(nil, run)
	if err := errors.Join(j.flush(), syncDir(filepath.Dir(path))); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return j, nil
}

// write hands frames to the system, where they outlive this process.
func (j *journal) write(frames []*codecs.Frame) error {
	for _, frame := range frames {
		j.replaced.note(entry{Frame: frame, offset: j.size + int64(len(j.buffer))})
		j.buffer = appendEntry(j.buffer, frame)
	}
	return j.flush()
}

func (j *journal) flush() error {
	n, err := j.file.Write(j.buffer)
	j.size += int64(n)
	j.buffer = j.buffer[:0]
	return err
}

func appendEntry(buffer []byte, value any) []byte {
	data := codecs.Marshal(value)
	buffer = binary.LittleEndian.AppendUint32(buffer, uint32(len(data)))
	buffer = binary.LittleEndian.AppendUint32(buffer, crc32.Checksum(data, castagnoli))
	return append(buffer, data...)
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
