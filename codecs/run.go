package codecs

import (
	"crypto/rand"
	"fmt"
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

// Release returns the version of Mien. The program, its manifests and the wheel all take it from here.
func Release() string { return "0.2.0" }

// RunIDPattern is the regular expression that a run's id matches.
const RunIDPattern = `\d{8}T\d{9}Z-[0-9a-f]{6}`

// NewRunID returns an id that no other run has, and that sorts by the time.
func NewRunID() string {
	var salt [3]byte
	_, _ = rand.Read(salt[:]) // It never fails.
	now := time.Now().UTC()
	return fmt.Sprintf("%s%03dZ-%x", now.Format("20060102T150405"), now.Nanosecond()/1e6, salt)
}
