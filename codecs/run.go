package codecs

import (
	"crypto/rand"
	"fmt"
	"runtime/debug"
	"time"
)

// Run is what all the rows of a run have in common.
type Run struct {
	ID string `cbor:"1,keyasint"`
	// Labels are the expression model's.
	Labels []string `cbor:"2,keyasint"`
	// Models names the model that does each job.
	Models map[string]string `cbor:"3,keyasint"`
	// Descriptors are the list columns of the descriptors table, which a run with none does not write.
	Descriptors []string `cbor:"4,keyasint,omitempty"`
}

// Release returns the version of Mien, which the Go toolchain takes from the git tag or commit.
func Release() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

// RunIDPattern is the regular expression that a run's id matches.
const RunIDPattern = `\d{8}T\d{9}Z-[0-9a-f]{6}`

// NewRunID returns an id that no other run has, and that sorts by the time.
func NewRunID() string {
	var salt [3]byte
	_, _ = rand.Read(salt[:]) // It never fails.
	now := time.Now().UTC()
	return fmt.Sprintf("%s%03dZ-%x", now.Format("20060102T150405"), now.Nanosecond()/1e6, salt)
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
	// Identity is that of the frame that started the epoch.
	Identity string `cbor:"7,keyasint" json:"identity,omitempty"`
}

// Advance moves p past a frame.
func (p *Position) Advance(f *Frame) {
	p.Last, p.Name, p.End = f.Envelope, f.Name, f.End
	if f.Analysed() {
		p.Next, p.PTS, p.Time = f.Index+1, f.PTS, f.Time
	} else if f.Identity != "" {
		p.Identity = f.Identity
	}
}
