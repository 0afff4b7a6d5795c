package files

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sync"

	"mien/codecs"
)

// entry is a frame in a journal.
type entry struct {
	*codecs.Frame
	offset int64
	// skipped counts the damaged bytes just before the entry.
	skipped int64
}

// journalReader reads the whole entries of a journal, and passes over damage.
type journalReader struct {
	file   io.ReaderAt
	size   int64
	buffer *bufio.Reader
	// offset is that of the buffer's next byte, and end is where the last whole entry ended.
	offset, end int64
	data        []byte
}

func readJournal(file io.ReaderAt, size int64) *journalReader {
	r := &journalReader{file: file, size: size, buffer: bufio.NewReaderSize(nil, 1<<16)}
	r.seek(0)
	return r
}

// withJournal calls read with the whole of the journal at path. Its error then names the file.
func withJournal(path string, read func(*journalReader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := read(readJournal(file, info.Size())); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (r *journalReader) seek(offset int64) {
	r.offset = offset
	r.buffer.Reset(io.NewSectionReader(r.file, offset, r.size-offset))
}

// run reads the first entry, before any other. It returns the fallback if that entry is not whole.
func (r *journalReader) run(fallback codecs.Run) (run codecs.Run, err error) {
	whole, err := r.readEntry()
	if err != nil || !whole {
		return fallback, err
	}
	return run, r.decode(&run)
}

// next returns the next whole entry, or io.EOF if there is none.
func (r *journalReader) next() (entry, error) {
	for r.offset < r.size {
		e := entry{Frame: new(codecs.Frame), offset: r.offset, skipped: r.offset - r.end}
		whole, err := r.readEntry()
		if err != nil {
			return e, err
		}
		if whole {
			return e, r.decode(e.Frame)
		}
		if err := r.skipDamage(); err != nil {
			return e, err
		}
	}
	return entry{}, io.EOF
}

// torn reports, once all is read, whether the journal ends in an entry that is not whole. A crash tears
// only what was not yet synced, and so not yet acknowledged.
func (r *journalReader) torn() bool { return r.end < r.size }

func (r *journalReader) decode(value any) error {
	if err := codecs.Unmarshal(r.data, value); err != nil {
		return fmt.Errorf("an entry cannot be read: %s", err.Error()) // not wrapped: it must not pass for the end
	}
	return nil
}

// readEntry reads the entry at the offset into data. It moves on only if the entry is whole.
func (r *journalReader) readEntry() (whole bool, err error) {
	if r.size-r.offset <= entryHeader {
		return false, nil
	}
	header, err := r.buffer.Peek(entryHeader)
	if err != nil {
		return false, shrunk(err)
	}
	length := int64(binary.LittleEndian.Uint32(header))
	checksum := binary.LittleEndian.Uint32(header[4:])
	if length == 0 || length > r.size-r.offset-entryHeader {
		return false, nil
	}
	_, _ = r.buffer.Discard(entryHeader) // The bytes are in the buffer.
	r.data = slices.Grow(r.data[:0], int(length))[:length]
	if _, err := io.ReadFull(r.buffer, r.data); err != nil {
		return false, shrunk(err)
	}
	if crc32.Checksum(r.data, castagnoli) != checksum {
		r.seek(r.offset)
		return false, nil
	}
	r.offset += entryHeader + length
	r.end = r.offset
	return true, nil
}

// skipDamage moves to the next place where an entry could start: a header, the version, and a CBOR map.
func (r *journalReader) skipDamage() error {
	const cborMap = 5 // the major type, in a byte's high three bits
	for r.size-r.offset > entryHeader+2 {
		window, err := r.buffer.Peek(1 + entryHeader + 2)
		if err != nil {
			return shrunk(err)
		}
		plausible := window[1+entryHeader] == codecs.Version && window[2+entryHeader]>>5 == cborMap
		_, _ = r.buffer.Discard(1) // The byte is in the buffer.
		r.offset++
		if plausible {
			return nil
		}
	}
	r.seek(r.size)
	return nil
}

// shrunk keeps a file that is shorter than it was from passing for one that has ended.
func shrunk(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// each calls do with the entries that are left. It decodes ahead, on another core.
func (r *journalReader) each(do func(entry) error) error {
	chunks := make(chan []entry, 2)
	done := make(chan struct{})
	var readErr error
	var decoder sync.WaitGroup
	defer decoder.Wait()
	defer close(done)
	decoder.Go(func() {
		defer close(chunks)
		for readErr == nil {
			var chunk []entry
			chunk, readErr = r.nextChunk()
			select {
			case chunks <- chunk:
			case <-done:
				return
			}
		}
	})
	for chunk := range chunks {
		for _, e := range chunk {
			if err := do(e); err != nil {
				return err
			}
		}
	}
	if errors.Is(readErr, io.EOF) {
		return nil
	}
	return readErr
}

// nextChunk returns some entries, and the error that came after them.
func (r *journalReader) nextChunk() (chunk []entry, err error) {
	const chunkBytes = 1 << 18
	for until := r.offset + chunkBytes; r.offset < until; {
		e, err := r.next()
		if err != nil {
			return chunk, err
		}
		chunk = append(chunk, e)
	}
	return chunk, nil
}
