package video

import (
	"bytes"
	"errors"
	"slices"

	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h265"
	"github.com/pion/rtp"
)

// compressed is a whole frame that came over RTP. Its stamp is in rtpTimeBase.
type compressed struct {
	data  []byte
	key   bool
	stamp int64
}

// track turns the RTP packets of a session's video into frames.
type track struct {
	media  *description.Media
	format format.Format
	// codec is FFmpeg's name, and header what the session's description says to its decoder.
	codec  string
	header []byte
	// depacketize takes each packet, with its timestamp counted on past 32 bits.
	depacketize func(packet *rtp.Packet, stamp int64)
	stamp       int64
}

func (t *track) add(packet *rtp.Packet) {
	t.stamp += int64(int32(packet.Timestamp - uint32(t.stamp)))
	t.depacketize(packet, t.stamp)
}

// chooseTrack returns the first track in a known format. It gives its frames to deliver.
func chooseTrack(session *description.Session, deliver func(compressed)) (*track, error) {
	for _, media := range session.Medias {
		for _, f := range media.Formats {
			t := &track{media: media, format: f}
			if err := t.prepare(deliver); err != nil || t.codec != "" {
				return t, err
			}
		}
	}
	return nil, errors.New("it has no video track in H.264, H.265, MJPEG or MPEG-4")
}

// prepare leaves codec empty for a format that it does not know.
func (t *track) prepare(deliver func(compressed)) error {
	switch f := t.format.(type) {
	case *format.H264:
		f.PacketizationMode = 1 // It includes mode 0, which gortsplib would refuse over UDP.
		decoder, err := f.CreateDecoder()
		t.codec, t.header = "h264", annexB(nil, f.SPS, f.PPS)
		t.depacketize = (&assembler{units: decoder.Decode, classify: classifyH264, deliver: deliver}).add
		return err
	case *format.H265:
		decoder, err := f.CreateDecoder()
		t.codec, t.header = "hevc", annexB(nil, f.VPS, f.SPS, f.PPS)
		t.depacketize = (&assembler{units: decoder.Decode, classify: classifyH265, deliver: deliver}).add
		return err
	case *format.MJPEG:
		decoder, err := f.CreateDecoder()
		t.codec = "mjpeg"
		t.depacketize = wholeFrames(decoder.Decode, func([]byte) bool { return true }, deliver)
		return err
	case *format.MPEG4Video:
		decoder, err := f.CreateDecoder()
		t.codec, t.header = "mpeg4", f.Config
		t.depacketize = wholeFrames(decoder.Decode, isMPEG4Key, deliver)
		return err
	}
	return nil
}

// wholeFrames is for a format whose depacketizer fails until it has a frame.
func wholeFrames(decode func(*rtp.Packet) ([]byte, error), isKey func([]byte) bool, deliver func(compressed)) func(*rtp.Packet, int64) {
	return func(packet *rtp.Packet, stamp int64) {
		if data, err := decode(packet); err == nil {
			deliver(compressed{data, isKey(data), stamp})
		}
	}
}

// isMPEG4Key reads the coding type, in the two bits after the start code of a picture.
func isMPEG4Key(frame []byte) bool {
	_, picture, _ := bytes.Cut(frame, []byte{0, 0, 1, 0xb6})
	return len(picture) > 0 && picture[0]>>6 == 0
}

// annexB appends NAL units to a stream, each after a start code.
func annexB(stream []byte, units ...[]byte) []byte {
	for _, unit := range units {
		if len(unit) > 0 {
			stream = append(append(stream, 0, 0, 0, 1), unit...)
		}
	}
	return stream
}

// unitKind says whether a NAL unit is a slice, whether it is its picture's first, and whether it makes a key frame.
type unitKind struct{ slice, first, key bool }

func classifyH264(unit []byte) unitKind {
	const recoveryPoint = 6
	kind := h264.NALUType(unit[0] & 0x1f)
	slice := kind >= h264.NALUTypeNonIDR && kind <= h264.NALUTypeIDR
	// The header of an intra picture's first slice starts with the bits 1 011 or 1 0001000.
	intra := slice && (unit[1]>>4 == 0b1011 || unit[1] == 0b1000_1000)
	key := kind == h264.NALUTypeIDR || intra || kind == h264.NALUTypeSEI && unit[1] == recoveryPoint
	return unitKind{slice: slice, first: slice && unit[1]>>7 == 1, key: key}
}

func classifyH265(unit []byte) unitKind {
	kind := h265.NALUType(unit[0] >> 1 & 0x3f)
	slice := kind < h265.NALUType_VPS_NUT
	key := kind >= h265.NALUType_BLA_W_LP && kind <= h265.NALUType_CRA_NUT
	return unitKind{slice: slice, first: slice && unit[2]>>7 == 1, key: key}
}

// assembler joins the NAL units of H.264 or H.265 into frames. A frame ends at RTP's marker. For cameras that
// set none, or set one on every slice, it ends where the next begins.
type assembler struct {
	units    func(*rtp.Packet) ([][]byte, error)
	classify func(unit []byte) unitKind
	deliver  func(compressed)

	frame    compressed
	hasSlice bool
	// falseMarkers is set once a slice has come after the marker of its own frame.
	falseMarkers bool
}

func (a *assembler) add(packet *rtp.Packet, stamp int64) {
	const shortestUnit, largestFrame = 3, 32 << 20
	marked := *packet
	marked.Marker = true         // So the depacketizer gives each unit as soon as it is whole.
	units, _ := a.units(&marked) // The decoder finds out what was lost.
	for _, unit := range slices.DeleteFunc(units, func(unit []byte) bool { return len(unit) < shortestUnit }) {
		kind := a.classify(unit)
		if kind.first || stamp != a.frame.stamp {
			a.finish()
		} else if kind.slice && len(a.frame.data) == 0 {
			a.falseMarkers = true
		}
		if len(a.frame.data) > largestFrame {
			a.frame.data = nil
		}
		a.frame = compressed{annexB(a.frame.data, unit), a.frame.key || kind.key, stamp}
		a.hasSlice = a.hasSlice || kind.slice
	}
	if packet.Marker && !a.falseMarkers {
		a.finish()
	}
}

// finish delivers the frame. Units that come before any slice, such as parameter sets, wait for one.
func (a *assembler) finish() {
	if a.hasSlice {
		a.deliver(a.frame)
		a.frame = compressed{stamp: a.frame.stamp}
		a.hasSlice = false
	}
}
