package video

// #include "ffmpeg.h"
import "C"

import (
	"errors"
	"io"
	"slices"
	"strings"
	"unsafe"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
)

// skipper keeps the times of the frames that were not decoded, so that they still count in their turn.
type skipper struct {
	// recent has the stamps of the last packets, and read counts all packets.
	recent []float64
	read   int
	// waiting has the stamps of the skipped frames whose turn has not come, in order. count counts all.
	waiting []float64
	count   int
	// held is a decoded frame that is shown after one of them.
	held *Frame
}

// Next returns the next frame, io.EOF after the last, or the context's error.
func (f *File) Next() (*Frame, error) {
	s := &f.skipper
	var err error
	if s.held == nil {
		s.held, err = f.decodeNext()
	}
	if len(s.waiting) > 0 && (errors.Is(err, io.EOF) || err == nil && s.waiting[0] < s.held.Stamp) {
		skipped := &Frame{Skipped: true, Stamp: s.waiting[0], Stamped: true, Interval: f.decoder.interval}
		s.waiting = s.waiting[1:]
		return skipped, nil
	}
	frame := s.held
	s.held = nil
	return frame, err
}

// Decoded counts the frames that have been decoded.
func (f *File) Decoded() int { return f.frames }

// skip reports whether a packet can be left undecoded, and notes its frame if so.
func (f *File) skip(p Packet) bool {
	// At the start of a file, frames may be cut off or lack those that they build on, and so never count.
	const start = 32
	if f.Unwanted == nil || p.packet.pts == C.AV_NOPTS_VALUE {
		return false
	}
	s := &f.skipper
	stamp := float64(p.packet.pts) * ratio(p.packet.time_base)
	earlier, known := s.latestBefore(stamp)
	if p.packet.flags&C.AV_PKT_FLAG_DISCARD == 0 {
		s.read++
		s.recent = append(s.recent[max(len(s.recent)-start, 0):], stamp)
	}
	ordinary := p.packet.flags&^C.AV_PKT_FLAG_DISPOSABLE == 0
	if s.read <= start || !known || !ordinary || !f.Unwanted(stamp, earlier) || !f.disposable(p) {
		return false
	}
	at, _ := slices.BinarySearch(s.waiting, stamp)
	s.waiting = slices.Insert(s.waiting, at, stamp)
	s.count++
	return true
}

func (s *skipper) latestBefore(stamp float64) (latest float64, known bool) {
	for _, other := range s.recent {
		if other < stamp && (!known || other > latest) {
			latest = other
			known = true
		}
	}
	return latest, known
}

// disposable reports whether a packet is one whole frame that no other frame builds on. That is known for
// progressive H.264 in MP4 and Matroska, whose every slice says so.
func (f *File) disposable(p Packet) bool {
	parameters := f.stream.codecpar
	header := unsafe.Slice((*byte)(parameters.extradata), parameters.extradata_size)
	fourByteLengths := len(header) > 4 && header[0] == 1 && header[4]&3 == 3
	framed := strings.Contains(f.formatName(), "mp4") || strings.Contains(f.formatName(), "matroska")
	var units h264.AVCC
	if parameters.codec_id != C.AV_CODEC_ID_H264 || parameters.field_order != C.AV_FIELD_PROGRESSIVE ||
		!framed || !fourByteLengths || units.Unmarshal(p.Bytes()) != nil {
		return false
	}
	hasSlice := false
	for _, unit := range units {
		const referenceBits, typeBits = 0x60, 0x1f
		if unit[0]&referenceBits != 0 {
			return false
		}
		hasSlice = hasSlice || h264.NALUType(unit[0]&typeBits) == h264.NALUTypeNonIDR
	}
	return hasSlice
}
