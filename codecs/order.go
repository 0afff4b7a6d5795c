package codecs

import (
	"maps"
	"slices"
)

// Order puts one stream's frames back in sequence and joins their parts. It drops repeats, and
// whatever belongs to an older epoch than the newest that it has seen.
type Order struct {
	// Last is the envelope of the last frame to come out.
	Last Envelope
	// waiting holds the parts of later frames, by seq and first face.
	waiting map[int64]map[int]*Frame
}

// Passed reports whether the frame with this envelope has come out, or never will.
func (o *Order) Passed(e Envelope) bool {
	age := e.CompareEpoch(o.Last)
	return age < 0 || age == 0 && e.Seq <= o.Last.Seq
}

// Push takes a frame or a part, and appends to ready the frames that are now in turn.
func (o *Order) Push(ready []*Frame, f *Frame) []*Frame {
	if o.Passed(f.Envelope) {
		return ready
	}
	if f.CompareEpoch(o.Last) > 0 {
		*o = Order{Last: Envelope{Run: f.Run, Stream: f.Stream, Epoch: f.Epoch}}
	}
	if o.waiting == nil {
		o.waiting = map[int64]map[int]*Frame{}
	}
	if o.waiting[f.Seq] == nil {
		o.waiting[f.Seq] = map[int]*Frame{}
	}
	first := 0
	if f.Part != nil {
		first = f.Part.First
	}
	o.waiting[f.Seq][first] = f

	for next := join(o.waiting[o.Last.Seq+1]); next != nil; next = join(o.waiting[o.Last.Seq+1]) {
		o.Last.Seq++
		delete(o.waiting, o.Last.Seq)
		ready = append(ready, next)
	}
	return ready
}

// join returns the whole frame, or nil while a part is missing. One failed part fails it all.
func join(parts map[int]*Frame) *Frame {
	if parts[0] == nil || parts[0].Part == nil {
		return parts[0]
	}
	whole, covered := *parts[0], 0
	whole.Faces, whole.Part = nil, nil
	for _, first := range slices.Sorted(maps.Keys(parts)) {
		part := parts[first]
		if part.Failure != "" {
			whole.Failure = part.Failure
		}
		if first == covered && part.Part != nil {
			whole.Faces, covered = append(whole.Faces, part.Faces...), covered+part.Part.Count
		}
	}
	if covered < parts[0].Part.Total {
		return nil
	}
	if whole.Failure != "" {
		whole.Faces = nil
	}
	return &whole
}
