package detect

import (
	"slices"

	"mien/codecs"
)

// Zone is a polygon. Its corners are shares of the upright frame's width and height, so it holds
// when a camera's resolution changes.
type Zone []codecs.Point

// Zones say where faces count: within a Watch zone if there is one, and outside every Ignore zone.
// A face is where the centre of its box is.
type Zones struct{ Watch, Ignore []Zone }

func (z Zones) allow(centre codecs.Point, f *codecs.Frame) bool {
	// A face that leaves the frame is still in a zone that runs along that edge.
	share := func(v float64, side int) float64 { return min(max(v/float64(side), 1e-6), 1-1e-6) }
	p := codecs.Point{X: share(centre.X, f.Width), Y: share(centre.Y, f.Height)}
	holds := func(zone Zone) bool { return zone.holds(p) }
	return (len(z.Watch) == 0 || slices.ContainsFunc(z.Watch, holds)) && !slices.ContainsFunc(z.Ignore, holds)
}

// holds counts the sides that a ray from p to the right crosses.
func (z Zone) holds(p codecs.Point) (inside bool) {
	for i, a := range z {
		b := z[(i+1)%len(z)]
		if (a.Y > p.Y) != (b.Y > p.Y) && p.X < a.X+(p.Y-a.Y)/(b.Y-a.Y)*(b.X-a.X) {
			inside = !inside
		}
	}
	return inside
}
