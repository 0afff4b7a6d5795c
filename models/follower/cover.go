package follower

import (
	"math"

	"mien/codecs"
)

// The mesh points at which it is judged how much of an eye, or of the mouth, is hidden.
var (
	leftEye  = []int{33, 160, 159, 158, 133, 153, 145, 144}
	rightEye = []int{263, 387, 386, 385, 362, 380, 374, 373}
	lips     = []int{61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91, 81, 13, 311, 402, 14, 178}
)

// canvas is the crop of a face, on which covers are drawn. Its lengths are pixels of the crop.
type canvas struct {
	Dice
	crop codecs.Plane
	mesh codecs.Mesh
	// covered has the opacity of what is drawn on each pixel.
	covered [side * side]float32
}

// opacity returns how far a point is covered.
func (c *canvas) opacity(at codecs.Point) float64 {
	x, y := min(max(int(at.X), 0), side-1), min(max(int(at.Y), 0), side-1)
	return float64(c.covered[y*side+x])
}

// cover draws something in front of the face, which may or may not hide the eyes or the mouth.
func (c *canvas) cover(texture codecs.Plane) {
	switch kind := c.Float64(); {
	case kind < 0.45:
		c.hand()
	case kind < 0.63:
		c.sunglasses(texture)
	case kind < 0.73:
		c.mask(texture)
	default:
		c.object(texture)
	}
}

// shape is a rectangle with round corners. A capsule and an oval are its extremes.
type shape struct {
	centre codecs.Point
	// length, width and corner are half of each side, and the corners' radius.
	length, width, corner float64
	angle                 float64
	// softness is the width of the edge, and shadow the share of light that is lost just beyond it.
	softness, shadow float64
}

// draw paints a shape. grey is told each pixel's index, its place along and across the shape from its
// centre, and how far inside the edge it lies.
func (c *canvas) draw(s shape, grey func(i int, at codecs.Point, inside float64) float64) {
	const shadowWidth = 2.5
	toCrop := codecs.Rotation(s.angle).Then(codecs.Shift(s.centre.X, s.centre.Y))
	toShape := toCrop.Inverse()
	length, width := s.length+shadowWidth, s.width+shadowWidth
	bounds := toCrop.Cover(codecs.Box{X: -length, Y: -width, W: 2 * length, H: 2 * width})
	for y := max(int(bounds.Y), 0); y < min(int(bounds.Y+bounds.H)+1, side); y++ {
		for x := max(int(bounds.X), 0); x < min(int(bounds.X+bounds.W)+1, side); x++ {
			i := y*side + x
			at := toShape.Apply(centreOf(i))
			if math.Abs(at.Y) > width || math.Abs(at.X) > length {
				continue
			}
			along, across := math.Abs(at.X)-s.length+s.corner, math.Abs(at.Y)-s.width+s.corner
			inside := s.corner - max(along, across)
			if along > 0 && across > 0 {
				inside = s.corner - math.Sqrt(along*along+across*across)
			}
			opacity := ramp(inside, -s.softness/2, s.softness/2)
			c.crop.Pix[i] = mix(c.crop.Pix[i], 0, s.shadow*ramp(inside, -shadowWidth, 0))
			if opacity > 0 {
				c.crop.Pix[i] = mix(c.crop.Pix[i], grey(i, at, max(inside, 0)), opacity)
				c.covered[i] = max(c.covered[i], float32(opacity))
			}
		}
	}
}

// aim picks a place near the mouth, near an eye, or anywhere.
func (c *canvas) aim() codecs.Point {
	at := codecs.Point{X: c.Between(0, side), Y: c.Between(0, side)}
	switch kind := c.Float64(); {
	case kind < 0.5:
		at = c.mesh.Point(13)
	case kind < 0.8:
		at = c.mesh.Point([]int{159, 386}[c.IntN(2)])
	}
	return codecs.Point{X: at.X + c.About(7), Y: at.Y + c.About(5)}
}

// skin returns the grey of the lighter cheek.
func (c *canvas) skin() float64 {
	lightest := byte(0)
	for _, point := range []int{50, 280} {
		at := c.mesh.Point(point)
		lightest = max(lightest, c.crop.Row(min(max(int(at.Y), 0), side-1))[min(max(int(at.X), 0), side-1)])
	}
	return float64(lightest)
}

// hand draws up to five fingers and the back of a hand, in the tone of the face, from below or a side.
func (c *canvas) hand() {
	at := c.aim()
	heading := math.Pi/2 + c.Between(-1.7, 1.7) // from the fingertips to the wrist
	skin := c.skin() * c.Between(0.75, 1.15)
	radius := c.Between(2.2, 3.9)
	fan := c.Between(-0.03, 0.15)
	spacing := radius * c.Between(1.7, 2.2)
	rounding, light, slope := c.Between(0.05, 0.45), c.About(0.1), c.About(0.005)
	finger := shape{width: radius, corner: radius, softness: c.Between(1, 2), shadow: c.Between(0.05, 0.45)}
	fingers := []int{1, 2, 3, 4, 4, 4, 4, 5}[c.IntN(8)]
	tone := func(s shape, base float64) func(int, codecs.Point, float64) float64 {
		phase := c.Between(0, 7)
		return func(_ int, at codecs.Point, inside float64) float64 {
			rim := 1 - min(inside/radius, 1)
			knuckles := 0.03 * math.Sin(0.6*at.X+phase)
			return base * (1 - rounding*rim*rim + light*at.Y/s.width + slope*at.X + knuckles)
		}
	}
	knuckles := step(at, c.Between(0, 22), heading)
	for i := range fingers {
		offset := float64(i) - float64(fingers-1)/2
		finger.length = c.Between(15, 19) - 1.5*math.Abs(offset)
		finger.angle = heading - offset*fan + c.About(0.04)
		root := step(step(knuckles, offset*spacing, heading+math.Pi/2), 5, heading)
		finger.centre = step(root, -finger.length, finger.angle)
		c.draw(finger, tone(finger, skin*c.Between(0.93, 1.07)))
	}
	back := shape{length: 30, width: max(float64(fingers), 3) * spacing / 2, corner: 5, angle: heading, softness: 3}
	back.centre = step(knuckles, back.length-2, heading)
	rounding /= 3
	c.draw(back, tone(back, skin))
}

// sunglasses draws two dark lenses with what they reflect, and mostly a frame.
func (c *canvas) sunglasses(reflection codecs.Plane) {
	left, right := c.mesh.Point(159).Mid(c.mesh.Point(145)), c.mesh.Point(386).Mid(c.mesh.Point(374))
	span := left.Distance(right)
	lens := shape{
		length: span * c.Between(0.28, 0.48), width: c.Between(3, 7.5),
		angle: math.Atan2(right.Y-left.Y, right.X-left.X), softness: c.Between(1, 1.6), shadow: c.Between(0, 0.25),
	}
	lens.corner = min(lens.length, lens.width) * c.Between(0.1, 1)
	drop := lens.width * c.Between(-0.1, 0.35)
	dark := c.skin() * 0.45 * c.Float64() * c.Float64()
	shine := max(c.Between(-0.3, 0.4), 0)
	clearness := max(c.Between(-0.2, 0.2), 0)
	rim, frame := max(c.Between(-0.5, 1.6), 0), 255*math.Pow(c.Float64(), 3)
	if rim > 0 {
		bar := shape{centre: step(left.Mid(right), drop-lens.width/2, lens.angle+math.Pi/2), angle: lens.angle, softness: 1}
		bar.length = span * c.Between(0.5, 1.15)
		bar.width = rim
		c.draw(bar, func(int, codecs.Point, float64) float64 { return frame })
	}
	for _, eye := range []codecs.Point{left, right} {
		lens.centre = step(eye, drop, lens.angle+math.Pi/2)
		c.draw(lens, func(i int, _ codecs.Point, inside float64) float64 {
			if inside < rim {
				return frame
			}
			return dark + shine*float64(reflection.Pix[i]) + clearness*float64(c.crop.Pix[i])
		})
	}
}

// mask draws pleated cloth from the nose to the chin.
func (c *canvas) mask(pattern codecs.Plane) {
	top, chin := c.mesh.Point([]int{197, 5, 2}[c.IntN(3)]), c.mesh.Point(152)
	cloth := shape{
		centre: top.Mid(chin), length: top.Distance(chin)/2 + c.Between(0, 2),
		width: c.mesh.Point(58).Distance(c.mesh.Point(288)) * c.Between(0.42, 0.56),
		angle: math.Atan2(chin.Y-top.Y, chin.X-top.X), softness: 1.3, shadow: c.Between(0, 0.25),
	}
	cloth.corner = min(cloth.length, cloth.width) * c.Between(0.5, 1)
	base, pleats, pitch := c.Between(10, 250), c.Between(0, 0.08), c.Between(0.6, 1.4)
	light, grain := c.About(0.008), max(c.Between(-0.5, 0.5), 0)
	c.draw(cloth, func(i int, at codecs.Point, _ float64) float64 {
		plain := base * (1 + pleats*math.Sin(pitch*at.X) + light*at.Y)
		return plain + grain*(float64(pattern.Pix[i])-plain)
	})
}

// object draws a block or an oval: plain, skin-coloured, or with a piece of another picture.
func (c *canvas) object(texture codecs.Plane) {
	s := shape{
		centre: c.aim(), length: c.Between(5, 28), width: c.Between(4, 14),
		angle: c.About(0.9), softness: c.Between(1, 3), shadow: max(c.Between(-0.3, 0.3), 0),
	}
	s.corner = min(s.length, s.width) * c.Float64()
	base, grain := c.Between(0, 255), ramp(c.Float64(), 0.25, 0.9)
	if c.Chance(0.35) {
		base = c.skin() * c.Between(0.8, 1.15)
		grain /= 3
	}
	c.draw(s, func(i int, _ codecs.Point, _ float64) float64 { return base + grain*(float64(texture.Pix[i])-base) })
}
