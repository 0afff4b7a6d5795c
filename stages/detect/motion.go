package detect

import (
	"math"

	"mien/codecs"
)

// motion is a model of constant velocity, for the centre of a face's box.
type motion struct {
	// box is where the face was seen at pts.
	box codecs.Box
	pts float64
	// velocity is in pixels a second.
	velocity codecs.Point
}

func sideOf(box codecs.Box) float64 { return math.Sqrt(box.Area()) }

// observe takes the face's next box.
func (m *motion) observe(box codecs.Box, pts float64) {
	// The velocity is smoothed over so many seconds, and a longer gap tells nothing of it.
	const smoothing, longGap = 0.05, 0.6
	if gap := pts - m.pts; gap > longGap {
		m.velocity = codecs.Point{}
	} else if gap > 0 {
		from, to, share := m.box.Centre(), box.Centre(), 1-math.Exp(-gap/smoothing)
		m.velocity.X += share * ((to.X-from.X)/gap - m.velocity.X)
		m.velocity.Y += share * ((to.Y-from.Y)/gap - m.velocity.Y)
	}
	m.box = box
	m.pts = pts
}

// expected returns the box in which the face should be at a pts. An unseen face is taken to slow down.
func (m *motion) expected(pts float64) codecs.Box {
	const slowing = 1.5 // seconds
	travel := slowing * (1 - math.Exp(-(pts-m.pts)/slowing))
	box := m.box
	box.X += travel * m.velocity.X
	box.Y += travel * m.velocity.Y
	return box
}

// surprise is the negative log-likelihood of a box at a pts, and 0 at best. The face may have stopped
// anywhere on its way, as when someone ducks and comes up again.
func (m *motion) surprise(box codecs.Box, pts float64) float64 {
	// The standard deviation of the place, in sides of the face, starts at least and grows each second up to most.
	const least, growth, most = 0.25, 2.5, 0.75
	const sizeDeviation = 0.25
	side := sideOf(m.box)
	astray := distanceToSegment(box.Centre(), m.box.Centre(), m.expected(pts).Centre())
	astray /= side * min(least+growth*(pts-m.pts), most)
	grown := math.Log(sideOf(box)/side) / sizeDeviation
	return (astray*astray + grown*grown) / 2
}

func distanceToSegment(p, from, to codecs.Point) float64 {
	x, y := to.X-from.X, to.Y-from.Y
	along := min(max(((p.X-from.X)*x+(p.Y-from.Y)*y)/(x*x+y*y+1e-9), 0), 1)
	return p.Distance(codecs.Point{X: from.X + along*x, Y: from.Y + along*y})
}
