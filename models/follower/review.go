package follower

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"strings"
	"sync"
)

// coversFile is model-labelled. It lists the training photos of FER+ and portraits that an early follower
// thought most likely to be covered, by the start of the SHA-256 of their pixels, with 1 where the eyes or
// the mouth are. Without it, real hands and sunglasses would be taught as no cover.
//
//go:embed covers.csv
var coversFile string

// Review says what is covered in a photo as it was taken.
type Review struct{ EyesCovered, MouthCovered bool }

var reviews = sync.OnceValue(func() map[string]*Review {
	all := map[string]*Review{}
	for _, line := range strings.Fields(coversFile)[1:] {
		cells := strings.Split(line, ",")
		all[cells[0]] = &Review{EyesCovered: cells[1] == "1", MouthCovered: cells[2] == "1"}
	}
	return all
})

// reviewOf returns the review of the photo with a hash, or nil.
func reviewOf(hash [sha256.Size]byte) *Review { return reviews()[hex.EncodeToString(hash[:6])] }

// weight returns how many times as often as others a photo is drawn: real covers are few, and so are
// the faces that only look covered.
func (r *Review) weight() float64 {
	switch {
	case r == nil:
		return 1
	case r.EyesCovered || r.MouthCovered:
		return 5
	}
	return 2
}
