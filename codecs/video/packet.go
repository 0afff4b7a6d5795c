package video

// #include "ffmpeg.h"
import "C"

import "unsafe"

// Packet is one compressed frame. Whoever holds it last calls Free.
type Packet struct{ packet *C.AVPacket }

// NewPacket returns a copy of a compressed frame that has no timestamp.
func NewPacket(data []byte, key bool) Packet {
	p := Packet{C.av_packet_alloc()}
	C.av_new_packet(p.packet, C.int(len(data)))
	if copy(p.Bytes(), data); key {
		p.packet.flags |= C.AV_PKT_FLAG_KEY
	}
	return p
}

// Copy returns the same packet in memory of its own.
func (p Packet) Copy() Packet {
	copied := NewPacket(p.Bytes(), p.Key())
	C.av_packet_copy_props(copied.packet, p.packet)
	return copied
}

// Bytes returns the packet's own memory.
func (p Packet) Bytes() []byte { return unsafe.Slice((*byte)(p.packet.data), p.packet.size) }

// Key reports whether decoding can start at this packet.
func (p Packet) Key() bool { return p.packet.flags&C.AV_PKT_FLAG_KEY != 0 }

// Size returns the packet's length in bytes.
func (p Packet) Size() int { return int(p.packet.size) }

// Due returns when the packet is to be decoded, in seconds on the source's clock, if it says.
func (p Packet) Due() (seconds float64, known bool) {
	return float64(p.packet.dts) * ratio(p.packet.time_base), p.packet.dts != C.AV_NOPTS_VALUE
}

// Free releases the packet.
func (p Packet) Free() { C.av_packet_free(&p.packet) }
