package spotter

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"

	"mien/codecs"
	"mien/models/face"
	"mien/models/follower"
	"mien/models/imaging"
)

const (
	// Size is the side of a lesson's scene, in pixels.
	Size  = 128
	cells = Size / face.SpotterCell
	// The faces of a lesson reach a little beyond the sizes that the spotter must find.
	smallest, largest = 0.8 * face.Smallest, 1.1 * face.SpotterRange * face.Smallest
)

// Lesson is a collage of heads and of other things, with the boxes of its faces.
type Lesson struct {
	Scene codecs.Plane
	Faces []codecs.Box
}

// Course makes lessons. It is safe for concurrent use.
type Course struct {
	heads       []Head
	lottery     follower.Lottery
	backgrounds []codecs.Plane
}

// NewCourse returns the course of some sets of heads, and of some pictures that show no face. It needs one of
// each at least. A set is drawn by the square root of its size, so that a small set of rare poses counts.
func NewCourse(sets [][]Head, backgrounds []codecs.Plane) *Course {
	var shares []float64
	for _, set := range sets {
		for range set {
			shares = append(shares, 1/math.Sqrt(float64(len(set))))
		}
	}
	return &Course{slices.Concat(sets...), follower.NewLottery(shares), backgrounds}
}

// dice adds the choices that a collage needs to the follower's.
type dice struct{ follower.Dice }

// scale is as likely to be near low as near high, by ratio.
func (d dice) scale(low, high float64) float64 { return low * math.Pow(high/low, d.Float64()) }

func (d dice) within(box codecs.Box) codecs.Point {
	return codecs.Point{X: box.X + box.W*d.Float64(), Y: box.Y + box.H*d.Float64()}
}

// frame returns the part of a scene that a camera would show. A view often reaches beyond the frame's edge.
func (d dice) frame() image.Rectangle {
	rim := func() int {
		if d.Chance(0.15) {
			return d.IntN(20)
		}
		return 0
	}
	return image.Rect(rim(), rim(), Size-rim(), Size-rim())
}

// place returns a centre for a face in a frame. Many a face is cut by the edge, by up to half of its side.
func (d dice) place(frame image.Rectangle, side float64) codecs.Point {
	const beyond = 10 // The centres that fall so many pixels outside are put at the edge.
	along := func(from, to int) float64 {
		inset := side * d.Between(0, 0.45)
		return min(max(d.Between(float64(from-beyond), float64(to+beyond)), float64(from)+inset), float64(to)-inset)
	}
	return codecs.Point{X: along(frame.Min.X, frame.Max.X), Y: along(frame.Min.Y, frame.Max.Y)}
}

// repeatEdge fills a scene beyond a frame with the frame's nearest pixels, as imaging.Warp does.
func repeatEdge(scene codecs.Plane, frame image.Rectangle) {
	for y := range scene.Height {
		row := scene.Row(y)
		copy(row, scene.Row(min(max(y, frame.Min.Y), frame.Max.Y-1)))
		imaging.Fill(scene, image.Rect(0, y, frame.Min.X, y+1), row[frame.Min.X])
		imaging.Fill(scene, image.Rect(frame.Max.X, y, scene.Width, y+1), row[frame.Max.X-1])
	}
}

// Lesson returns the lesson that a seed picks. Other things are pasted in just as the heads are, so that the
// edge of a cutting is no sign of a face.
func (c *Course) Lesson(seed uint64) (Lesson, error) {
	const most = 7 // things, and heads
	d := dice{follower.Dice{Rand: rand.New(rand.NewPCG(seed, 0))}}
	lesson := Lesson{Scene: codecs.NewPlane(Size, Size)}
	if err := c.texture(lesson.Scene, d); err != nil {
		return lesson, err
	}
	for range d.IntN(most + 1) {
		thing, err := c.thing(d)
		if err == nil {
			err = thing.paste(lesson.Scene, d.within(boundsOf(lesson.Scene)), d.scale(smallest, largest), d)
		}
		if err != nil {
			return lesson, err
		}
	}
	frame := d.frame()
	for range d.IntN(most + 1) {
		side := d.scale(smallest, largest)
		centre := d.place(frame, side)
		near := func(other codecs.Box) bool { return centre.Distance(other.Centre()) < 0.75*(side+other.W) }
		if slices.ContainsFunc(lesson.Faces, near) {
			continue
		}
		head, err := c.head(d)
		if err == nil {
			err = head.paste(lesson.Scene, centre, side, d)
		}
		if err != nil {
			return lesson, err
		}
		lesson.Faces = append(lesson.Faces, codecs.Box{X: centre.X - side/2, Y: centre.Y - side/2, W: side, H: side})
	}
	if d.Chance(0.2) {
		imaging.Relight(lesson.Scene, 1, d.scale(0.15, 1))
	}
	if d.Chance(0.15) {
		imaging.AddGaussian(lesson.Scene, d.Between(0.5, 4), d.Rand)
	}
	repeatEdge(lesson.Scene, frame)
	return lesson, nil
}

// Target writes the answer that the network should give, cell by cell. The cells about a face's centre must find
// it, and the others on the face may.
func (l Lesson) Target(target []float32) {
	for i := range cells * cells {
		values := target[i*face.SpotValues:][:face.SpotValues]
		clear(values)
		for _, box := range l.Faces {
			x := box.Centre().X/face.SpotterCell - (float64(i%cells) + 0.5)
			y := box.Centre().Y/face.SpotterCell - (float64(i/cells) + 0.5)
			side := box.W / face.SpotterCell
			switch distance := max(math.Abs(x), math.Abs(y)); {
			case distance <= 0.5+0.06*side:
				values[face.SpotLogit] = 1
				values[face.SpotX] = float32(x)
				values[face.SpotY] = float32(y)
				values[face.SpotSide] = float32(math.Log(side))
			case distance <= 0.6+0.25*side && values[face.SpotLogit] == 0:
				values[face.SpotLogit] = unknown
			}
		}
	}
}
