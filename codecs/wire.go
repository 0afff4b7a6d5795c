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

// Pack encodes frames for a network, in order, as few messages: each is the version, then a
// sequence of CBOR frames compressed with S2. A frame too large for one message goes in parts.
func Pack(frames []*Frame) (messages [][]byte) {
	var plain []byte
	flush := func() {
		message := make([]byte, 1+s2.MaxEncodedLen(len(plain)))
		message[0] = Version
		messages, plain = append(messages, message[:1+len(s2.Encode(message[1:], plain))]), plain[:0]
	}
	var add func(*Frame)
	add = func(f *Frame) {
		const room = MaxMessage - 16 // S2 adds a few bytes to what it cannot compress.
		data := Marshal(f)[1:]
		switch {
		case len(data) <= room:
			if len(plain)+len(data) > room {
				flush()
			}
			plain = append(plain, data...)
		case len(f.Faces) > 1:
			add(f.slice(0, len(f.Faces)/2))
			add(f.slice(len(f.Faces)/2, len(f.Faces)))
		default:
			f.Fail(fmt.Errorf("a face takes %d bytes, and a message holds %d", len(data), room))
			add(f)
		}
	}
	for _, f := range frames {
		add(f)
	}
	flush()
	return messages
}

// slice returns the part of f that holds some of its faces.
func (f *Frame) slice(from, to int) *Frame {
	part := *f
	part.Faces, part.Part = f.Faces[from:to], &Part{First: from, Count: to - from, Total: len(f.Faces)}
	if f.Part != nil {
		part.Part.First, part.Part.Total = f.Part.First+from, f.Part.Total
	}
	return &part
}

// Unpack reads a message of Pack. A frame whose faces make no sense comes out marked as failed.
func Unpack(message []byte) (frames []*Frame, err error) {
	if err := checkVersion(message); err != nil {
		return nil, err
	}
	if size, err := s2.DecodedLen(message[1:]); err != nil || size > MaxMessage {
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
	mesh, landmarks := len(f.Mesh.Floats), len(f.Landmarks)
	sound := (f.Mesh.Floats == nil || mesh == 3*MeshPoints) && (f.Landmarks == nil || landmarks == 2*LandmarkPoints)
	if f.Patch != nil {
		p := f.Patch.Grey
		sound = sound && (mesh > 0 || landmarks > 0 && f.Pose != nil) && p.Width > 0 && p.Stride == p.Width && p.Height > 0 && p.Height == len(p.Pix)/p.Width
	}
	if !sound {
		return errors.New("a face arrived malformed")
	}
	return nil
}
