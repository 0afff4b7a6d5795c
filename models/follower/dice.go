package follower

import (
	"math"
	"math/rand/v2"

	"mien/codecs"
)

// Dice draws a lesson's random choices.
type Dice struct{ *rand.Rand }

// Chance is true for a share of its calls.
func (d Dice) Chance(share float64) bool { return d.Float64() < share }

// Between is spread evenly from low to high.
func (d Dice) Between(low, high float64) float64 { return low + (high-low)*d.Float64() }

// About is spread normally about 0.
func (d Dice) About(deviation float64) float64 { return deviation * d.NormFloat64() }

// Sign is 1 or -1.
func (d Dice) Sign() float64 { return float64(1 - 2*d.IntN(2)) }

// Distortion maps a square of a side to itself, mirrored half of the time, and stretched in width by about a share.
func (d Dice) Distortion(side, stretch float64) codecs.Affine {
	return codecs.Shift(-side/2, -side/2).
		Then(codecs.Scaling(d.Sign()*math.Exp(d.About(stretch)), 1)).
		Then(codecs.Shift(side/2, side/2))
}
