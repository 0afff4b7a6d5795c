package tflite

import flatbuffers "github.com/google/flatbuffers/go"

// table is a FlatBuffers table. Its fields go by their place in TFLite's schema.fbs, and an absent
// one reads as zero. Reading outside the file panics.
type table struct{ flatbuffers.Table }

func root(file []byte) table {
	return table{flatbuffers.Table{Bytes: file, Pos: flatbuffers.GetUOffsetT(file)}}
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (t table) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(field)))
}

func (t table) byte(field int) int { return int(t.GetByteSlot(slot(field), 0)) }
func (t table) int(field int) int  { return int(t.GetInt32Slot(slot(field), 0)) }

func (t table) at(position flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

func (t table) table(field int) table { return t.at(t.Pos + t.offset(field)) }

func (t table) bytes(field int) []byte {
	if t.offset(field) == 0 {
		return nil
	}
	return t.ByteVector(t.Pos + t.offset(field))
}

func (t table) ints(field int) []int {
	return vector(t, field, func(at flatbuffers.UOffsetT) int { return int(t.GetInt32(at)) })
}

func (t table) tables(field int) []table { return vector(t, field, t.at) }

// vector reads a field whose elements take four bytes each.
func vector[T any](t table, field int, read func(flatbuffers.UOffsetT) T) (values []T) {
	if o := t.offset(field); o != 0 {
		for i := range t.VectorLen(o) {
			values = append(values, read(t.Vector(o)+flatbuffers.UOffsetT(4*i)))
		}
	}
	return values
}
