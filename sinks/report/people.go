package report

// person is the tracks of a stream that show one face.
type person struct {
	ID    int64   `json:"id,string"`
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	// Usable is the seconds with a usable face, and Shares counts those faces by their expression.
	Usable   float64 `json:"usable"`
	Shares   []int   `json:"shares"`
	Static   bool    `json:"static"`
	Episodes int     `json:"episodes"`
	Series   []byte  `json:"series"`
	portrait

	stream *stream
	series series
	// frames counts the faces, and static those that neither turn nor blink.
	frames, static int
	// pts is that of the last face, and usable tells whether that face is.
	pts    float64
	usable bool
	// quality is that of the portrait's sighting.
	quality float64
}

func (g *gathering) personOf(s *stream, f *face) *person {
	id := s.whose.Of(f.Int(faceTrack))
	p := s.people[id]
	if p == nil {
		p = &person{ID: id, Start: f.at, Shares: make([]int, len(s.Shares)), stream: s}
		p.series.size = cap(f.values)
		s.people[id] = p
		s.PeopleCount++
		g.people = append(g.people, p)
	}
	return p
}

func (p *person) add(f *face, limit int) {
	p.frames++
	p.pts = f.Float(facePTS)
	p.usable = f.usable
	p.series.add(f.at, f.values, 1, limit)
	if f.usable {
		p.Shares[f.probabilities.Top()]++
	}
	if f.Flag(faceStatic) {
		p.static++
	}
	// Of about equal views it keeps the first, which is the soonest to decode.
	if quality := f.Float(faceQuality); quality > p.quality+0.05 {
		p.quality = quality
		p.sighting = new(f.sighting())
	}
}

// endFrame tells when the frame of the last face starts and ends.
func (p *person) endFrame(start, end float64) {
	p.series.endFrame(end)
	p.End = max(p.End, end)
	if p.usable {
		p.Usable += end - start
		p.usable = false
	}
}

// mayGoOn reports whether further faces may be this person's.
func (p *person) mayGoOn() bool {
	const ended = 3 // seconds unseen, after which a track cannot go on
	s := p.stream
	return s.current.pts-p.pts <= ended && s.current.at < s.previous.at || s.whose.Returns(p.ID, p.pts)
}
