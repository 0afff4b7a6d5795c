// Package temporal is the stage that puts each stream back in order.
package temporal

import "mien/codecs"

// Stage serves any number of streams, from one goroutine. Its zero value is ready.
type Stage struct {
	streams map[codecs.Token]*codecs.Order
}

// Process takes frames in any order, and returns those that are now in turn.
func (s *Stage) Process(frames []*codecs.Frame) (ready []*codecs.Frame) {
	if s.streams == nil {
		s.streams = map[codecs.Token]*codecs.Order{}
	}
	for _, f := range frames {
		order := s.streams[f.Stream]
		if order == nil {
			order = new(codecs.Order)
			s.streams[f.Stream] = order
		}
		before := len(ready)
		if ready = order.Push(ready, f); len(ready) > before && ready[len(ready)-1].End != nil {
			delete(s.streams, f.Stream)
		}
	}
	return ready
}
