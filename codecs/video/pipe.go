package video

// #include "ffmpeg.h"
import "C"

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"unsafe"
)

// openBytes opens one of FFmpeg's URLs as the file's bytes, in the place of any earlier ones.
func (f *File) openBytes(url string) error {
	var file *C.AVIOContext
	if err := check(C.avio_open2(&file, cString(url), C.AVIO_FLAG_READ, &f.format.interrupt_callback, nil)); err != nil {
		return err
	}
	earlier := f.file
	C.avio_closep(&earlier)
	f.file = file
	return nil
}

// spoolIfIndexedLast copies a pipe's MP4 to a temporary file with no name, if the frames come before the index
// that is needed to read them.
func (f *File) spoolIfIndexedLast() error {
	if f.file.seekable != 0 {
		return nil
	}
	// Probing leaves the first bytes in the buffer. If it fails, so will opening.
	var format *C.AVInputFormat
	C.av_probe_input_buffer(f.file, &format, cString(""), nil, 0, 0)
	buffered := uintptr(unsafe.Pointer(f.file.buf_end)) - uintptr(unsafe.Pointer(f.file.buf_ptr))
	if !startsWithFrames(unsafe.Slice((*byte)(f.file.buf_ptr), buffered)) {
		return nil
	}
	spool, err := os.CreateTemp("", "mien-")
	if err == nil {
		defer spool.Close()
		err = os.Remove(spool.Name())
	}
	if err == nil {
		_, err = io.Copy(spool, byteReader{f.file})
	}
	if err != nil {
		return errors.Join(f.ctx.Err(), fmt.Errorf("its MP4 index comes last, and it cannot be copied to a temporary file: %w", err))
	}
	return f.openBytes(fmt.Sprintf("file:/proc/self/fd/%d", spool.Fd()))
}

// startsWithFrames reports whether the first box of an MP4 that holds anything is that of the frames.
func startsWithFrames(start []byte) bool {
	const headerBytes = 8
	for len(start) >= headerBytes {
		length := int64(binary.BigEndian.Uint32(start))
		switch name := string(start[4:headerBytes]); name {
		case "ftyp", "free", "skip", "wide", "uuid":
			start = start[min(max(length, headerBytes), int64(len(start))):]
		default:
			return name == "mdat"
		}
	}
	return false
}

type byteReader struct{ file *C.AVIOContext }

func (r byteReader) Read(p []byte) (int, error) {
	n := C.avio_read(r.file, (*C.uchar)(&p[0]), C.int(len(p)))
	return max(int(n), 0), check(n)
}
