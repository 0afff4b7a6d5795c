package video

// #include "ffmpeg.h"
import "C"

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// File reads every frame that can be decoded from a video or an image.
type File struct {
	*Input
	// Damage tells of the first fault that reading went past or stopped at.
	Damage error

	// Unwanted, if set, reports that the frame with this stamp will not be looked at, given the stamp of
	// some frame that is shown before it. Such a frame is not decoded if no other builds on it.
	Unwanted func(stamp, earlier float64) bool

	skipper skipper
	decoder *Decoder
	// photo is the one frame of a file that FFmpeg does not decode, until it is taken.
	photo  *C.AVFrame
	frames int
	ended  bool
}

// OpenFile opens a file by its content, whatever its name. A playlist is refused, so reading never
// reaches another file or the network. Errors do not repeat the path.
func OpenFile(ctx context.Context, path string, threads int) (*File, error) {
	f := &File{Input: newInput(ctx, 0)}
	err := f.openPath(path)
	if err == nil && f.decoder == nil {
		if f.Still {
			threads = 1
		}
		if f.decoder, err = f.NewDecoder(threads); err == nil && f.Still {
			f.orient(path)
		}
	}
	if err != nil {
		f.Input.Close()
		return nil, err
	}
	f.complaint() // A header that opens is good enough.
	return f, nil
}

func (f *File) openPath(path string) error {
	url := "fd:" // Unlike pipe:, it can seek where standard input is a file.
	if path != Stdin {
		url = "file:" + path
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
			return errors.New("the file is empty")
		}
	}
	if err := f.openBytes(url); err != nil {
		return err
	}
	if err := f.spoolIfIndexedLast(); err != nil {
		return err
	}
	f.format.pb = f.file // No sooner: until it is opened, the context takes the bytes for its own, and closes them too.
	if err := f.open("", nil, map[string]string{"protocol_whitelist": "none"}); err != nil {
		if strings.Contains(f.complaint(), "moov atom") {
			return errors.New("its MP4 index is missing: the recording was not finished, or the file is cut off")
		} else if f.ctx.Err() != nil {
			return err
		}
		return errors.New("it is not a video or an image in a known format")
	}
	if f.isHEIF() {
		var err error
		f.Still, f.decoder = true, new(Decoder)
		f.photo, err = readHEIF(path)
		return err
	}
	// A photo may have others after it, such as a depth map. Only its name tells it from raw MJPEG.
	f.Still = strings.HasSuffix(f.formatName(), "_pipe") && path != Stdin &&
		!strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".mjp")
	if !f.Still {
		_ = f.probe() // What it misses, the decoder finds out or reports.
	}
	return f.choose()
}

// Frames estimates how many frames there are, or returns 0.
func (f *File) Frames() int64 {
	if f.Still {
		return 1
	}
	return cmp.Or(int64(f.stream.nb_frames), int64(max(float64(f.format.duration), 0)/C.AV_TIME_BASE/f.decoder.interval))
}

// TellsRate reports whether the file says when to show its frames. A bare stream of pictures may not. That is
// known once a frame has been decoded.
func (f *File) TellsRate() bool {
	bare := f.format.iformat.flags&C.AVFMT_NOTIMESTAMPS != 0 || strings.HasSuffix(f.formatName(), "_pipe")
	return f.Still || !bare || ratio(f.decoder.codec.framerate) > 0
}

// MayJump reports whether the file's timestamps can start anew, as they do where MPEG streams are joined.
func (f *File) MayJump() bool { return f.format.iformat.flags&C.AVFMT_TS_DISCONT != 0 }

// decodeNext returns the next frame that is decoded, io.EOF after the last, or the context's error.
func (f *File) decodeNext() (*Frame, error) {
	if photo := f.photo; photo != nil {
		f.photo, f.frames = nil, 1
		return &Frame{frame: photo, decoder: f.decoder}, nil
	}
	for !f.Still || f.frames == 0 {
		frame, err := f.decoder.Receive()
		switch {
		case f.ctx.Err() != nil:
			if frame != nil {
				frame.Free()
			}
			return nil, f.ctx.Err()
		case err != nil:
			f.damaged("a frame does not decode")
		case frame != nil:
			if frame.Damaged {
				f.damaged("a frame decodes only in part")
			}
			f.frames++
			return frame, nil
		case f.ended:
			return nil, io.EOF
		default:
			f.feed()
		}
	}
	return nil, io.EOF
}

// feed gives the decoder the next packet, or tells it that there is none.
func (f *File) feed() {
	packet, err := f.Read()
	if complaint := f.complaint(); complaint != "" {
		f.damaged(complaint)
	}
	switch {
	case err != nil:
		if !errors.Is(err, io.EOF) {
			f.damaged("reading stopped: " + err.Error())
		}
		f.ended, err = true, f.decoder.drain()
	case packet.Size() == 0: // A repeat of the last frame, which the decoder would take for the end.
		packet.Free()
	case f.skip(packet):
		packet.Free()
	default:
		if packet.packet.flags&C.AV_PKT_FLAG_CORRUPT != 0 {
			f.damaged("a frame's data is incomplete")
		}
		err = f.decoder.Send(packet, 0)
	}
	if err != nil {
		f.damaged("a frame does not decode")
	}
}

func (f *File) damaged(cause string) {
	if f.Damage == nil {
		f.Damage = fmt.Errorf("damaged or cut off near frame %d (%s)", f.frames+f.skipper.count, cause)
	}
}

// Close ends the file. Its pictures stay valid.
func (f *File) Close() {
	freeFrame(f.photo)
	if f.skipper.held != nil {
		f.skipper.held.Free()
	}
	f.decoder.Close()
	f.Input.Close()
}
