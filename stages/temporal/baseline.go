package temporal

import (
	"math"

	"mien/codecs"
)

const (
	// A resting face lies within these bounds of the mean one, so a long smile is not taken for it.
	lowest, highest = -3.0, 2.0
	binWidth        = 0.1
	bins            = int((highest-lowest)/binWidth) + 1
	// The mean face gives way to the track's own over its first seconds, while that is little known.
	warmUp = 2.0
)

// baseline is a running histogram of each action unit, in seconds.
type baseline struct {
	seconds [len(codecs.Units)][bins]float64
	total   [len(codecs.Units)]float64
}

// subtract counts the units with a weight in seconds, and takes from each its resting value. That is
// its 5th percentile where this lies above the mean face. Below, it is the median, because the low
// percentiles there show the opposite action: brows raised, not brows at rest.
func (b *baseline) subtract(units codecs.Floats, closing bool, weight float64) {
	for u, v := range units {
		if v := float64(v); !math.IsNaN(v) && (!closing || u != codecs.AU05) { // Blinks would pass for the upper lid's rest.
			b.seconds[u][int(math.Round((min(max(v, lowest), highest)-lowest)/binWidth))] += weight
			b.total[u] += weight
		}
		rest := min(max(b.percentile(u, 0.05), 0), b.percentile(u, 0.5))
		units[u] -= float32(rest * min(b.total[u]/warmUp, 1))
	}
}

func (b *baseline) percentile(unit int, share float64) float64 {
	bin := 0
	for below := b.seconds[unit][0]; below < share*b.total[unit] && bin < bins-1; below += b.seconds[unit][bin] {
		bin++
	}
	return lowest + float64(bin)*binWidth
}

// blinking is the AU45 that a blink reaches.
const blinking = 2

// lids finds blinks. The mesh closes a blinking eye less than halfway, and no further than a smile
// does, but much faster. So a blink is measured from how open the eyes were just before.
type lids struct{ before float64 }

// blink takes AU45 from the mean face, and returns it from the moment before.
func (l *lids) blink(closed float32, gap float64) float32 {
	const tau, gain = 0.25, 3
	l.before += share(gap, tau) * (float64(closed) - l.before)
	if gap > tau {
		return 0
	}
	return gain * (closed - float32(l.before))
}
