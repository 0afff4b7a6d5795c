package annotate

import (
	"fmt"
	"image"
	"image/color"
	"maps"
	"math"
	"slices"

	"gocv.io/x/gocv"

	"mien/codecs"
)

// DrawScene returns a frame as the dashboard shows it: with its zones tinted, its faces in boxes, and a square of
// the smallest face's size in a corner.
func DrawScene(frame *codecs.Frame, scene codecs.Scene) (image.Image, error) {
	canvas, err := View(frame, codecs.Shift(0, 0), frame.Width, frame.Height)
	if err != nil {
		return nil, err
	}
	defer canvas.Close()

	toPixels := codecs.Scaling(float64(frame.Width), float64(frame.Height))
	pen := &pen{canvas: &canvas, toView: toPixels, width: max(frame.Height/360, 1)}
	for _, zone := range scene.Zones.Watch {
		pen.area("watch", zone, sky)
	}
	for _, zone := range scene.Zones.Ignore {
		pen.area("ignore", zone, red)
	}
	for _, name := range slices.Sorted(maps.Keys(scene.Zones.Areas)) {
		pen.area(name, scene.Zones.Areas[name], pink)
	}

	margin := float64(10 * pen.width)
	toCorner := codecs.Shift(margin, float64(frame.Height)-scene.Smallest-margin)
	pen.toView = codecs.Scaling(scene.Smallest, scene.Smallest).Then(toCorner)
	square := []codecs.Point{{X: 0, Y: 0}, {X: 1, Y: 0}, {X: 1, Y: 1}, {X: 0, Y: 1}}
	pen.area(fmt.Sprintf("smallest face, %.0f px", scene.Smallest), square, yellow)

	pen.toView = codecs.Shift(0, 0)
	for _, face := range scene.Faces {
		pen.verdict(face)
	}
	if pen.err != nil {
		return nil, pen.err
	}
	return canvas.ToImage()
}

// verdict draws a face's box, and says why the face is rejected if it is.
func (p *pen) verdict(face codecs.SeenFace) {
	text, colour := "usable", green
	switch face.Rejected {
	case codecs.ForSize:
		text, colour = fmt.Sprintf("too small: %.0f px", math.Floor(max(face.Box.W, face.Box.H))), orange
	case codecs.ForZone:
		text, colour = "wrong zone", orange
	case codecs.ForQuality:
		text, colour = fmt.Sprintf("low quality: %.2f", math.Floor(100*float64(face.Quality))/100), orange
	}
	box := p.rectangle(face.Box)
	p.note(gocv.Rectangle(p.canvas, box, colour, p.width))
	p.label(text, box.Min, colour)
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
