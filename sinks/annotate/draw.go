package annotate

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"

	"gocv.io/x/gocv"

	"mien/codecs"
)

// The colours of Okabe and Ito, which the colour-blind tell apart.
var (
	orange, sky, green = color.RGBA{230, 159, 0, 255}, color.RGBA{86, 180, 233, 255}, color.RGBA{0, 158, 115, 255}
	yellow, red, pink  = color.RGBA{240, 228, 66, 255}, color.RGBA{213, 94, 0, 255}, color.RGBA{204, 121, 167, 255}
	white, ink         = color.RGBA{255, 255, 255, 255}, color.RGBA{20, 24, 32, 255}
	personColours      = []color.RGBA{sky, orange, pink, yellow, {110, 220, 180, 255}}
)

// pen draws on a view of a frame, and gathers the errors.
type pen struct {
	canvas *gocv.Mat
	toView codecs.Affine
	width  int
	err    error
}

func (p *pen) note(err error) { p.err = errors.Join(p.err, err) }

func (p *pen) at(point codecs.Point) image.Point {
	v := p.toView.Apply(point)
	return image.Pt(int(v.X), int(v.Y))
}

func (p *pen) rectangle(b codecs.Box) image.Rectangle {
	return image.Rectangle{p.at(codecs.Point{X: b.X, Y: b.Y}), p.at(codecs.Point{X: b.X + b.W, Y: b.Y + b.H})}
}

// dot is round and smooth, and lies where it should to a sixteenth of a pixel.
func (p *pen) dot(at codecs.Point, radius float64, colour color.RGBA) {
	const shift = 4
	v := p.toView.Then(codecs.Shift(-0.5, -0.5)).Then(codecs.Scaling(1<<shift, 1<<shift)).Apply(at)
	p.note(gocv.CircleWithParams(p.canvas, image.Pt(int(v.X), int(v.Y)), int(radius*(1<<shift)), colour, -1, gocv.LineAA, shift))
}

// ray is a line of dots, since gocv draws no smooth line. Its direction is in units of the face's size.
func (p *pen) ray(f face, from codecs.Point, x, y float64, colour color.RGBA) {
	size, radius := max(f.box.W, f.box.H), 0.5*float64(p.width)
	steps := math.Ceil(math.Hypot(x, y)*size*p.toView.Zoom()/radius) + 1
	for i := 0.0; i <= steps; i++ {
		p.dot(codecs.Point{X: from.X + x*size*i/steps, Y: from.Y + y*size*i/steps}, radius, colour)
	}
	p.dot(codecs.Point{X: from.X + x*size, Y: from.Y + y*size}, 2*radius, colour)
}

// face draws the box and its label, and with details also the landmarks, the head's axes and the gaze.
func (p *pen) face(f face, details bool) {
	colours := int64(len(personColours))
	colour := personColours[(f.person-1+colours)%colours]
	box := p.rectangle(f.box)
	p.note(gocv.Rectangle(p.canvas, box, colour, p.width))
	if details && len(f.landmarks) == 2*codecs.LandmarkPoints {
		p.details(f, min(max(float64(box.Dx())/160, 0.6), float64(p.width)))
	}
	p.label(fmt.Sprint("#", f.person, " ", f.label), box.Min.Sub(image.Pt(p.width/2, 0)), colour)
}

// label writes text on a coloured tag, which stands on a point unless it would leave the canvas.
func (p *pen) label(text string, on image.Point, colour color.RGBA) {
	const font = gocv.FontHersheyDuplex
	scale := 0.2 + 0.17*float64(p.width)
	pad := 2 + p.width
	size := gocv.GetTextSize(text, font, scale, 1).Add(image.Pt(2*pad, 3*pad))
	corner := image.Pt(max(min(on.X, p.canvas.Cols()-size.X), 0), max(on.Y-size.Y, 0))
	tag := image.Rectangle{Min: corner, Max: corner.Add(size)}
	p.note(gocv.Rectangle(p.canvas, tag, colour, -1))
	start := image.Pt(tag.Min.X+pad, tag.Max.Y-2*pad)
	p.note(gocv.PutTextWithParams(p.canvas, text, start, font, scale, ink, max(p.width/2, 1), gocv.LineAA, false))
}

func (p *pen) details(f face, radius float64) {
	mark := func(i int) codecs.Point {
		return codecs.Point{X: float64(f.landmarks[2*i]), Y: float64(f.landmarks[2*i+1])}
	}
	sincos := func(degrees float64) (float64, float64) { return math.Sincos(degrees * math.Pi / 180) }
	for i := range codecs.LandmarkPoints {
		p.dot(mark(i), radius, white)
	}
	if f.pose != nil {
		const length, nose = 0.3, 30
		sinYaw, cosYaw := sincos(f.pose[0])
		sinPitch, cosPitch := sincos(f.pose[1])
		sinRoll, cosRoll := sincos(f.pose[2])
		p.ray(f, mark(nose), length*(cosYaw*cosRoll-sinYaw*sinPitch*sinRoll), length*cosPitch*sinRoll, red)
		p.ray(f, mark(nose), length*(cosYaw*sinRoll+sinYaw*sinPitch*cosRoll), -length*cosPitch*cosRoll, green)
		p.ray(f, mark(nose), -2*length*sinYaw*cosPitch, -2*length*sinPitch, sky)
	}
	if f.gaze != nil {
		const length = 0.6
		sinYaw, _ := sincos(f.gaze[0])
		sinPitch, cosPitch := sincos(f.gaze[1])
		for _, eye := range []int{36, 42} {
			p.ray(f, mark(eye).Mid(mark(eye+3)), -length*sinYaw*cosPitch, -length*sinPitch, yellow)
		}
	}
}

// hide replaces a part of the frame with a smooth spread of nine colours.
func (p *pen) hide(b codecs.Box) {
	part := p.rectangle(b).Intersect(image.Rect(0, 0, p.canvas.Cols(), p.canvas.Rows()))
	if part.Empty() {
		return
	}
	region, coarse := p.canvas.Region(part), gocv.NewMat()
	defer region.Close()
	defer coarse.Close()
	p.note(gocv.Resize(region, &coarse, image.Pt(3, 3), 0, 0, gocv.InterpolationArea))
	p.note(gocv.Resize(coarse, &region, part.Size(), 0, 0, gocv.InterpolationLinear))
}
