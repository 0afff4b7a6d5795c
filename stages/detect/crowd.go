package detect

import (
	"mien/codecs"
	"mien/models/face"
)

const (
	// crowdPass takes the place of the far pass in a crowd, and costs twice as much.
	crowdPass = 640
	// A crowd shows itself by so many sure faces that are below the default size.
	crowdFaces = 2
	// crowdLasts is the seconds for which a crowd is remembered. A search of the whole frame falls within them.
	crowdLasts = 1.5 * wholeEvery
)

// crowd notices a scene of distant people, such as a street or a hall. The default search finds only some of the faces
// that are below its size. So where it finds a few, there are likely more, and a finer search is worth its cost.
type crowd struct {
	filter Filter
	// until is the pts up to which the search is finer.
	until float64
}

// smallest returns the side of the smallest face to search for in a frame.
func (c *crowd) smallest(f *codecs.Frame) float64 {
	if f.PTS < c.until {
		return smallestIn(crowdPass, f)
	}
	return c.filter.Smallest(f)
}

// notice takes what a search or a glance has found. It reports whether that makes the search finer than it was.
// A size that the user has set is kept.
func (c *crowd) notice(f *codecs.Frame, found []face.Detection) (finer bool) {
	distant := 0
	for _, d := range found {
		if isSure(d) && d.Box.W < c.filter.Smallest(f) {
			distant++
		}
	}
	if distant < crowdFaces || c.filter.MinFace > 0 {
		return false
	}
	before := c.smallest(f)
	c.until = f.PTS + crowdLasts
	return c.smallest(f) < before
}
