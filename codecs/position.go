package codecs

// Origin is a file, with the settings that it is read with. A file's rows never come from two origins.
type Origin struct {
	// Content is zero for a pipe, which cannot be read again.
	Content Content `cbor:"1,keyasint" json:"content"`
	// Settings is a digest of the keys and values that change rows.
	Settings string `cbor:"2,keyasint" json:"settings"`
	// Method names the version of Mien's own analysis. Unlike the rest, a user cannot choose it.
	Method string `cbor:"3,keyasint" json:"method"`
}

// Start is what the mark of an epoch's start says of its stream.
type Start struct {
	// Path and Origin are a file's, and empty for a camera. Path is as RealPath gives it.
	Path   string  `cbor:"1,keyasint,omitempty"`
	Origin *Origin `cbor:"2,keyasint,omitempty"`
	// Afresh is set if the epoch's rows replace all the earlier rows of the stream.
	Afresh bool `cbor:"3,keyasint,omitempty"`
}

// Unfinished has the rows that a camera would still give if it ended now.
type Unfinished struct {
	Tracks      []Track   `cbor:"3,keyasint,omitempty" json:"tracks,omitempty"`
	Episodes    []Episode `cbor:"1,keyasint,omitempty" json:"episodes,omitempty"`
	Window      *Window   `cbor:"2,keyasint,omitempty" json:"window,omitempty"`
	ZoneWindows []Window  `cbor:"4,keyasint,omitempty" json:"zone_windows,omitempty"`
	Visits      []Visit   `cbor:"5,keyasint,omitempty" json:"visits,omitempty"`
	Events      []Event   `cbor:"6,keyasint,omitempty" json:"events,omitempty"`
}

// Position is how far a stream has come in the sinks.
type Position struct {
	// Last is the envelope of its last message.
	Last Envelope `cbor:"1,keyasint" json:"last"`
	Name string   `cbor:"2,keyasint" json:"name"`
	// Next is the index after that of its last frame, whose times are PTS and Time.
	Next int64    `cbor:"3,keyasint" json:"next"`
	PTS  float64  `cbor:"4,keyasint" json:"pts"`
	Time int64    `cbor:"5,keyasint" json:"time,omitempty"`
	End  *Outcome `cbor:"6,keyasint" json:"end,omitempty"`
	// Identity is that of a stream that format 1 began, which has no Origin.
	Identity string `cbor:"7,keyasint" json:"identity,omitempty"`
	// Path and Origin are those of the epoch's Start.
	Path   string  `cbor:"8,keyasint,omitempty" json:"path,omitempty"`
	Origin *Origin `cbor:"9,keyasint,omitempty" json:"origin,omitempty"`
	// Unfinished is that of the last frame.
	Unfinished *Unfinished `cbor:"10,keyasint,omitempty" json:"unfinished,omitempty"`
	// Stale is set if the tables do not hold exactly a file's rows up to Next, as when a part was
	// deleted. The file must then be analysed afresh.
	Stale bool `cbor:"11,keyasint,omitempty" json:"stale,omitempty"`
}

// Advance moves p past a message of its stream.
func (p *Position) Advance(f *Frame) {
	if f.Start != nil {
		if f.Start.Afresh {
			*p = Position{}
		}
		p.Path = f.Start.Path
		p.Origin = f.Start.Origin
	}
	if f.Seq == 0 {
		p.Identity = f.Identity
	}
	p.Last = f.Envelope
	p.Name = f.Name
	p.End = f.End
	p.Unfinished = f.Unfinished
	if f.Analysed() {
		p.Next = f.Index + 1
		p.PTS = f.PTS
		p.Time = f.Time
	}
}
