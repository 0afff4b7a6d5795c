package codecs

// Track is one unbroken sight of a face. Start and End are the pts of its first and its last frame.
type Track struct {
	ID int64 `cbor:"1,keyasint" json:"id"`
	// Person is that of its last face.
	Person int64   `cbor:"2,keyasint" json:"person"`
	Start  float64 `cbor:"3,keyasint" json:"start"`
	End    float64 `cbor:"4,keyasint" json:"end"`
	Frames int64   `cbor:"5,keyasint" json:"frames"`
	// Usable is the seconds from Start to End in which the face was usable.
	Usable float64 `cbor:"6,keyasint" json:"usable"`
	// Time is that of its first frame.
	Time int64 `cbor:"7,keyasint,omitempty" json:"time"`
}

// Episode is one expression of one track. Start, Apex and End are on the scale of pts.
type Episode struct {
	Track   int64   `cbor:"1,keyasint" json:"track"`
	Emotion string  `cbor:"2,keyasint" json:"emotion"`
	Start   float64 `cbor:"3,keyasint" json:"start"`
	Apex    float64 `cbor:"4,keyasint" json:"apex"`
	End     float64 `cbor:"5,keyasint" json:"end"`
	Peak    float32 `cbor:"6,keyasint" json:"peak"`
	Micro   bool    `cbor:"7,keyasint" json:"micro"`
	// Time is that of its first frame.
	Time int64 `cbor:"8,keyasint,omitempty" json:"time"`
}

// Window sums up a stretch of a stream, from the pts Start up to End.
type Window struct {
	Start  float64 `cbor:"1,keyasint" json:"start"`
	End    float64 `cbor:"2,keyasint" json:"end"`
	Tracks int     `cbor:"3,keyasint" json:"tracks"`
	// Means follow the model's labels, and are nil if no face was usable.
	Means Floats `cbor:"4,keyasint,omitzero" json:"means"`
	// Time is a camera's clock at Start.
	Time int64 `cbor:"5,keyasint,omitempty" json:"time"`
	// Usable is the face-seconds that Means are of. Journals of format 1 lack it.
	Usable *float64 `cbor:"6,keyasint,omitempty" json:"usable"`
	// Zone is empty for the whole view.
	Zone string `cbor:"7,keyasint,omitempty" json:"zone,omitempty"`
	// People counts those who were seen, with a usable face or not. Journals of format 1 lack it.
	People *int64 `cbor:"8,keyasint,omitempty" json:"people"`
}
