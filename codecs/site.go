package codecs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Mood is the mean reading of some usable faces. Both parts are nil if there were none.
type Mood struct {
	// Means follow the model's labels.
	Means   Floats   `cbor:"11,keyasint,omitzero" json:"means,omitempty"`
	Valence *float32 `cbor:"12,keyasint,omitempty" json:"valence,omitempty"`
}

// Visit is a person's stay in a zone, or in view if Zone is empty. Start and End are the pts of the first and
// the last frame that show the person there.
type Visit struct {
	Zone   string  `cbor:"1,keyasint,omitempty" json:"zone,omitempty"`
	Person int64   `cbor:"2,keyasint" json:"person"`
	Start  float64 `cbor:"3,keyasint" json:"start"`
	End    float64 `cbor:"4,keyasint" json:"end"`
	// Usable and Attention are the seconds with a usable face, and facing the camera.
	Usable    float64 `cbor:"5,keyasint" json:"usable"`
	Attention float64 `cbor:"6,keyasint" json:"attention"`
	// Time is that of its first frame.
	Time int64 `cbor:"7,keyasint,omitempty" json:"time"`
	Mood
}

// Event says that a rule has started or stopped holding.
type Event struct {
	Rule  string  `cbor:"1,keyasint" json:"rule"`
	Zone  string  `cbor:"2,keyasint,omitempty" json:"zone,omitempty"`
	Holds bool    `cbor:"3,keyasint,omitempty" json:"holds"`
	PTS   float64 `cbor:"4,keyasint" json:"pts"`
	Time  int64   `cbor:"5,keyasint,omitempty" json:"time"`
}

// State returns start or end.
func (e Event) State() string {
	if e.Holds {
		return "start"
	}
	return "end"
}

// ID tells an event of a stream from every other. A file's is the same in every run.
func (e Event) ID(stream string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %s %v %d", stream, e.Rule, e.State(), e.PTS, e.Time))
	return hex.EncodeToString(sum[:12])
}

// Presence is what the last second has shown of a zone, or of the whole view if Zone is empty.
type Presence struct {
	Zone string `cbor:"1,keyasint,omitempty"`
	// Unknown is set while the camera is down, and where only aggregates are let out and there are too few people.
	Unknown bool `cbor:"2,keyasint,omitempty"`
	// People and Usable are the most faces, and the most usable ones, in one frame.
	People int `cbor:"3,keyasint,omitempty"`
	Usable int `cbor:"4,keyasint,omitempty"`
	// Attention is the share of the faces that faced the camera.
	Attention float32 `cbor:"5,keyasint,omitempty"`
	// Rules says of each rule of the zone whether it holds.
	Rules map[string]bool `cbor:"6,keyasint,omitempty"`
	Mood
}

func visits(labels []string) Table {
	visit := func(r row) *Visit { return &r.Visits[r.n] }
	t := Table{
		Name: "visits", Doc: "A row for each stay of a person in view, and in each zone. See [Sites](sites.md#visits).",
		rows: func(f *Frame) int { return len(f.Visits) },
		Columns: append(streamColumns("When its first frame arrived.", func(r row) int64 { return visit(r).Time }),
			text("zone", "Null for the stay in view.", func(r row) string { return visit(r).Zone }),
			integer("person", "", "As in `tracks`.", func(r row) (int64, bool) { return visit(r).Person, true }),
			seconds("start", "The `pts` of its first frame.", func(r row) float64 { return visit(r).Start }),
			seconds("end", "The `pts` of its last frame.", func(r row) float64 { return visit(r).End }),
			seconds("usable", "The time in it with a usable face.", func(r row) float64 { return visit(r).Usable }),
			seconds("attention", "The time in it facing the camera.", func(r row) float64 { return visit(r).Attention }),
		),
	}
	const doc = "The mean over its usable faces. Null if there were none."
	for i, label := range labels {
		t.Columns = append(t.Columns, element("p_"+label, "", doc, i, func(r row) Floats { return visit(r).Means }))
	}
	t.Columns = append(t.Columns, single("valence", "", doc, func(r row) (float32, bool) { return optional(visit(r).Valence) }))
	return t
}

func events() Table {
	event := func(r row) Event { return r.Events[r.n] }
	return Table{
		Name: "events", Doc: "A row each time that a rule starts or stops holding. See [Sites](sites.md#rules).",
		rows: func(f *Frame) int { return len(f.Events) },
		Columns: append(streamColumns("When it happened.", func(r row) int64 { return event(r).Time }),
			text("id", "No other event has it.", func(r row) string { return event(r).ID(r.Name) }),
			seconds("pts", "That of the frame, or of the last frame of a camera that is down.", func(r row) float64 { return event(r).PTS }),
			text("rule", "The rule's name.", func(r row) string { return event(r).Rule }),
			text("zone", "The rule's zone, if it has one.", func(r row) string { return event(r).Zone }),
			text("state", "`start` or `end`.", func(r row) string { return event(r).State() }),
		),
	}
}

// optional returns what a pointer points to, and whether it does.
func optional[T any](pointer *T) (value T, known bool) {
	if pointer == nil {
		return value, false
	}
	return *pointer, true
}
