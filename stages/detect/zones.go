package detect

import (
	"maps"
	"slices"

	"mien/codecs"
)

// Zone is a polygon. Its corners are shares of the upright frame's width and height, so it holds
// when a camera's resolution changes.
type Zone []codecs.Point

// Zones say where faces count: within a Watch zone if there is one, and outside every Ignore zone.
// A face is where the centre of its box is.
type Zones struct {
	Watch, Ignore []Zone
	// Areas only name places.
	Areas map[string]Zone
}

// Outlines returns the zones as they are drawn.
func (z Zones) Outlines() codecs.Outlines {
	outlines := codecs.Outlines{Areas: map[string][]codecs.Point{}}
	for _, zone := range z.Watch {
		outlines.Watch = append(outlines.Watch, zone)
	}
	for _, zone := range z.Ignore {
		outlines.Ignore = append(outlines.Ignore, zone)
	}
	for name, zone := range z.Areas {
		outlines.Areas[name] = zone
	}
	return outlines
}

// inShares returns a point of a frame as shares of its sides. A face that leaves the frame is still in a
// zone that runs along that edge.
func inShares(p codecs.Point, f *codecs.Frame) codecs.Point {
	share := func(v float64, side int) float64 { return min(max(v/float64(side), 1e-6), 1-1e-6) }
	return codecs.Point{X: share(p.X, f.Width), Y: share(p.Y, f.Height)}
}

// locate names the areas of each frame, and those that each face is in.
func (z Zones) locate(frames []*codecs.Frame) {
	names := slices.Sorted(maps.Keys(z.Areas))
	for _, f := range frames {
		f.Zones = names
		for i := range f.Faces {
			face := &f.Faces[i]
			for _, name := range names {
				if z.Areas[name].holds(inShares(face.Box.Centre(), f)) {
					face.Zones = append(face.Zones, name)
				}
			}
		}
	}
}

func (z Zones) allow(centre codecs.Point, f *codecs.Frame) bool {
	p := inShares(centre, f)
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
