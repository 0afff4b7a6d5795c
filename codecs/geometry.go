package codecs

import "math"

// Point is a position in an image. Pixel (i, j) covers [i, i+1) × [j, j+1), and y points down.
type Point struct{ X, Y float64 }

// Mid returns the point halfway to q.
func (p Point) Mid(q Point) Point { return Point{(p.X + q.X) / 2, (p.Y + q.Y) / 2} }

// Distance returns the distance to q.
func (p Point) Distance(q Point) float64 { return math.Hypot(p.X-q.X, p.Y-q.Y) }

// Box is an upright rectangle: its top left corner and its size.
type Box struct {
	_          struct{} `cbor:",toarray"`
	X, Y, W, H float64
}

// Bounds returns the smallest box that holds the points.
func Bounds(points ...Point) Box {
	lo, hi := points[0], points[0]
	for _, p := range points[1:] {
		lo, hi = Point{min(lo.X, p.X), min(lo.Y, p.Y)}, Point{max(hi.X, p.X), max(hi.Y, p.Y)}
	}
	return Box{X: lo.X, Y: lo.Y, W: hi.X - lo.X, H: hi.Y - lo.Y}
}

// Centre returns the middle of the box.
func (b Box) Centre() Point { return Point{b.X + b.W/2, b.Y + b.H/2} }

// Area returns width times height.
func (b Box) Area() float64 { return b.W * b.H }

// Depth returns how far inside the box a point is: less than 0 outside it.
func (b Box) Depth(at Point) float64 { return min(at.X-b.X, b.X+b.W-at.X, at.Y-b.Y, b.Y+b.H-at.Y) }

// Intersect returns the part of b inside c, which has no area where they do not meet.
func (b Box) Intersect(c Box) Box {
	x, y := max(b.X, c.X), max(b.Y, c.Y)
	return Box{X: x, Y: y, W: max(0, min(b.X+b.W, c.X+c.W)-x), H: max(0, min(b.Y+b.H, c.Y+c.H)-y)}
}

// IoU returns the area that two boxes share, over the area that they cover.
func (b Box) IoU(c Box) float64 {
	shared := b.Intersect(c).Area()
	if shared == 0 {
		return 0
	}
	return shared / (b.Area() + c.Area() - shared)
}

// Affine maps (x, y) to (a[0]·x + a[1]·y + a[2], a[3]·x + a[4]·y + a[5]).
type Affine [6]float64

// Scaling stretches about the origin.
func Scaling(x, y float64) Affine { return Affine{x, 0, 0, 0, y, 0} }

// Shift moves every point.
func Shift(x, y float64) Affine { return Affine{1, 0, x, 0, 1, y} }

// Rotation turns clockwise in the image, about the origin.
func Rotation(radians float64) Affine {
	sin, cos := math.Sincos(radians)
	return Affine{cos, -sin, 0, sin, cos, 0}
}

// Apply maps a point.
func (a Affine) Apply(p Point) Point {
	return Point{a[0]*p.X + a[1]*p.Y + a[2], a[3]*p.X + a[4]*p.Y + a[5]}
}

// Cover returns the smallest box that holds the mapped box.
func (a Affine) Cover(b Box) Box {
	right, bottom := b.X+b.W, b.Y+b.H
	return Bounds(a.Apply(Point{b.X, b.Y}), a.Apply(Point{right, b.Y}),
		a.Apply(Point{b.X, bottom}), a.Apply(Point{right, bottom}))
}

// Then returns the map that applies a first and b second.
func (a Affine) Then(b Affine) Affine {
	return Affine{
		b[0]*a[0] + b[1]*a[3], b[0]*a[1] + b[1]*a[4], b[0]*a[2] + b[1]*a[5] + b[2],
		b[3]*a[0] + b[4]*a[3], b[3]*a[1] + b[4]*a[4], b[3]*a[2] + b[4]*a[5] + b[5],
	}
}

// Inverse returns the map that undoes a.
func (a Affine) Inverse() Affine {
	det := a[0]*a[4] - a[1]*a[3]
	return Shift(-a[2], -a[5]).Then(Affine{a[4] / det, -a[1] / det, 0, -a[3] / det, a[0] / det, 0})
}

// Zoom returns the factor by which a changes lengths, on average.
func (a Affine) Zoom() float64 { return math.Sqrt(math.Abs(a[0]*a[4] - a[1]*a[3])) }
