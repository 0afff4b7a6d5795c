package annotate

import (
	"fmt"
	"image"
	"image/color"
	"maps"
	"slices"

	"gocv.io/x/gocv"

	"mien/codecs"
)

// Coverage says where a source looks for faces, and how small they may be.
type Coverage struct {
	// Watch and Ignore are polygons, whose corners are shares of the frame's width and height.
	Watch, Ignore [][]codecs.Point
	// Areas are such polygons by name.
	Areas map[string][]codecs.Point
	// Smallest is the side of the smallest face, in pixels.
	Smallest float64
}

// Draw returns a frame with the zones tinted, and a square of the smallest face's size in a corner.
func (c Coverage) Draw(frame *codecs.Frame) (image.Image, error) {
	canvas, err := View(frame, codecs.Shift(0, 0), frame.Width, frame.Height)
	if err != nil {
		return nil, err
	}
	defer canvas.Close()

	toPixels := codecs.Scaling(float64(frame.Width), float64(frame.Height))
	pen := &pen{canvas: &canvas, toView: toPixels, width: max(frame.Height/360, 1)}
	for _, zone := range c.Watch {
		pen.area("watch", zone, sky)
	}
	for _, zone := range c.Ignore {
		pen.area("ignore", zone, red)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Areas)) {
		pen.area(name, c.Areas[name], color.RGBA{G: 200, B: 110})
	}

	margin := float64(10 * pen.width)
	toCorner := codecs.Shift(margin, float64(frame.Height)-c.Smallest-margin)
	pen.toView = codecs.Scaling(c.Smallest, c.Smallest).Then(toCorner)
	square := []codecs.Point{{X: 0, Y: 0}, {X: 1, Y: 0}, {X: 1, Y: 1}, {X: 0, Y: 1}}
	pen.area(fmt.Sprintf("smallest face, %.0f px", c.Smallest), square, yellow)
	if pen.err != nil {
		return nil, pen.err
	}
	return canvas.ToImage()
}

// area tints and outlines a polygon, and names it above its first corner.
func (p *pen) area(name string, polygon []codecs.Point, colour color.RGBA) {
	var corners []image.Point
	for _, corner := range polygon {
		corners = append(corners, p.at(corner))
	}
	outline := gocv.NewPointsVectorFromPoints([][]image.Point{corners})
	defer outline.Close()
	tinted := p.canvas.Clone()
	defer tinted.Close()
	p.note(gocv.FillPoly(&tinted, outline, colour))
	p.note(gocv.AddWeighted(tinted, 0.25, *p.canvas, 0.75, 0, p.canvas))
	p.note(gocv.Polylines(p.canvas, outline, true, colour, p.width))
	p.label(name, corners[0], colour)
}
