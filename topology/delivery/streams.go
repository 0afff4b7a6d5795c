package delivery

import "mien/codecs"

// streams is what a committer knows of every stream.
type streams struct {
	positions map[codecs.Token]codecs.Position
	// byPath and byDigest find a file under whichever name it is stored.
	byPath, byDigest map[string]codecs.Token
	// orders has the frames that came early, for each epoch that has begun or been heard of, and not ended.
	orders map[codecs.Token]*codecs.Order
}

func newStreams(positions map[codecs.Token]codecs.Position) *streams {
	s := &streams{
		positions: map[codecs.Token]codecs.Position{},
		byPath:    map[string]codecs.Token{},
		byDigest:  map[string]codecs.Token{},
		orders:    map[codecs.Token]*codecs.Order{},
	}
	for token, position := range positions {
		s.positions[token] = position
		s.index(token, position)
	}
	return s
}

func (s *streams) index(token codecs.Token, position codecs.Position) {
	if position.Path == "" {
		return
	}
	s.byPath[position.Path] = token
	if position.Origin != nil {
		s.byDigest[position.Origin.Content.Digest] = token
	}
}

func (s *streams) lookUp(query Query) Stored {
	return Stored{
		ByName:   s.positions[codecs.TokenOf(query.Name)],
		ByPath:   s.positions[s.byPath[query.Path]],
		ByDigest: s.positions[s.byDigest[query.Digest]],
	}
}

// advance moves a stream past a message that has been written.
func (s *streams) advance(f *codecs.Frame) {
	position := s.positions[f.Stream]
	position.Advance(f)
	s.positions[f.Stream] = position
	if f.Start != nil {
		s.index(f.Stream, position)
		s.orders[f.Stream] = &codecs.Order{Last: f.Envelope}
	} else if f.End != nil {
		delete(s.orders, f.Stream)
	}
}

// order returns that of the epoch that a frame belongs to, or nil unless that epoch is the running one.
func (s *streams) order(e codecs.Envelope) *codecs.Order {
	position, known := s.positions[e.Stream]
	if !known || position.End != nil || e.CompareEpoch(position.Last) != 0 {
		return nil
	}
	if s.orders[e.Stream] == nil { // Another committer began it.
		s.orders[e.Stream] = &codecs.Order{Last: position.Last}
	}
	return s.orders[e.Stream]
}

// push takes a frame, and appends to ready the frames that are now in turn.
func (s *streams) push(ready []*codecs.Frame, f *codecs.Frame) []*codecs.Frame {
	if order := s.order(f.Envelope); order != nil {
		return order.Push(ready, f)
	}
	return ready
}

// awaits reports whether the frame with this envelope is still to be written.
func (s *streams) awaits(e codecs.Envelope) bool {
	order := s.order(e)
	return order != nil && !order.Passed(e)
}
