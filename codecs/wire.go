package codecs

import (
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/s2"
)

// Version is the first byte of every message and journal entry.
const Version = 1

// MaxMessage is the most bytes that Pack puts in a message, which leaves room for headers within
// the 1 MB that NATS allows by default.
const MaxMessage = 960 << 10

// ErrVersion means that a message comes from another release of Mien.
var ErrVersion = errors.New("unknown format version")

// ErrTooLarge means that something does not fit in a message.
var ErrTooLarge = errors.New("too large for a message")

// File names need not be UTF-8.
var decoder, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()

// Marshal returns the version and then a value, as CBOR.
func Marshal(value any) []byte {
	data, err := cbor.Marshal(value)
	if err != nil {
		panic(err) // Only a type can be at fault, never a value.
	}
	return append([]byte{Version}, data...)
}

// Unmarshal reads what Marshal wrote.
func Unmarshal(data []byte, value any) error {
	if err := checkVersion(data); err != nil {
		return err
	}
	return decoder.Unmarshal(data[1:], value)
}

func checkVersion(data []byte) error {
	if len(data) == 0 {
		return errors.New("the message is empty")
	} else if data[0] != Version {
		return fmt.Errorf("%w %d; this Mien reads version %d", ErrVersion, data[0], Version)
	}
	return nil
}

// Pack encodes frames for a network, in order, as few messages of at most limit and MaxMessage bytes.
// Each is the version, then a sequence of CBOR frames compressed with S2. A frame too large for one
// message goes in parts. Pack fails with ErrTooLarge if a part of one face is still too large.
func Pack(frames []*Frame, limit int) ([][]byte, error) {
	const overhead = 16 // the version, and what S2 adds to bytes that it cannot compress
	p := packer{room: min(limit, MaxMessage) - overhead}
	for _, f := range frames {
		if err := p.add(f); err != nil {
			return nil, err
		}
	}
	p.flush()
	return p.messages, nil
}

type packer struct {
	// room is the most bytes of CBOR in a message, and plain has those of the message being filled.
	room     int
	plain    []byte
	messages [][]byte
}

func (p *packer) add(f *Frame) error {
	data := Marshal(f)[1:]
	if len(data) <= p.room {
		if len(p.plain)+len(data) > p.room {
			p.flush()
		}
		p.plain = append(p.plain, data...)
		return nil
	}
	if len(f.Faces) <= 1 {
		return fmt.Errorf("a frame with at most one face is %w: it takes %d bytes, and a message holds %d",
			ErrTooLarge, len(data), p.room)
	}
	half := len(f.Faces) / 2
	if err := p.add(f.slice(0, half)); err != nil {
		return err
	}
	return p.add(f.slice(half, len(f.Faces)))
}

func (p *packer) flush() {
	message := make([]byte, 1+s2.MaxEncodedLen(len(p.plain)))
	message[0] = Version
	compressed := s2.Encode(message[1:], p.plain) //nolint:staticcheck // Messages of this Version are S2.
	p.messages = append(p.messages, message[:1+len(compressed)])
	p.plain = p.plain[:0]
}

// slice returns the part of f that holds some of its faces.
func (f *Frame) slice(from, to int) *Frame {
	part := *f
	part.Faces = f.Faces[from:to]
	part.Part = &Part{First: from, Count: to - from, Total: len(f.Faces)}
	if f.Part != nil {
		part.Part.First += f.Part.First
		part.Part.Total = f.Part.Total
	}
	return &part
}

// Unpack reads a message of Pack. A frame whose faces make no sense comes out marked as failed.
func Unpack(message []byte) (frames []*Frame, err error) {
	if err := checkVersion(message); err != nil {
		return nil, err
	}
	size, err := s2.DecodedLen(message[1:])
	if err != nil || size > MaxMessage {
		return nil, errors.New("the message is damaged or too large")
	}
	plain, err := s2.Decode(nil, message[1:])
	for err == nil && len(plain) > 0 {
		f := new(Frame)
		plain, err = decoder.UnmarshalFirst(plain, f)
		frames = append(frames, f)
	}
	if err != nil {
		return nil, err
	}
	EachFace(frames, (*Face).check)
	return frames, nil
}

// check makes sure that the stages can index what a face holds.
func (f *Face) check() error {
	hasMesh := len(f.Mesh.Floats) == 3*MeshPoints
	hasLandmarks := len(f.Landmarks) == 2*LandmarkPoints
	sound := (hasMesh || f.Mesh.Floats == nil) && (hasLandmarks || f.Landmarks == nil)
	sound = sound && (len(f.Affect) == 2 || f.Affect == nil)
	for _, patch := range []*Patch{f.Patch, f.Surroundings, f.Regions} {
		if patch != nil {
			sound = sound && patch.whole() && (hasMesh || hasLandmarks && f.Pose != nil)
		}
	}
	if !sound {
		return errors.New("a face arrived malformed")
	}
	return nil
}
