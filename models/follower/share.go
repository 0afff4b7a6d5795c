package follower

import (
	"math/rand/v2"

	"mien/codecs"
)

// Spoil changes a crop of the follower's size as its lessons do, for another network that reads such crops.
func Spoil(crop codecs.Plane, random *rand.Rand) error { return spoil(crop, Dice{random}) }
