package detect

import (
	"math"

	"mien/codecs"
	"mien/models/face"
)

// sameColours is the distance up to which the colours of one face change from frame to frame.
const sameColours = 0.2

// spotSide is the side of a spot, in the units of face.HeadView.
const spotSide = 0.4

// spots are the centres of the places whose colours are read: the hair, the face above the mouth, what is
// beside it, the chin, and the clothes.
var spots = func() (all []codecs.Point) {
	for _, row := range []struct {
		y     float64
		count int
	}{{-1.2, 3}, {-0.8, 4}, {-0.4, 5}, {0, 5}, {0.4, 5}, {1.2, 2}, {1.8, 5}, {2.2, 5}} {
		for i := range row.count {
			all = append(all, codecs.Point{X: spotSide * (float64(i) - float64(row.count-1)/2), Y: row.y})
		}
	}
	return all
}()

// colours has a tint for each of the spots. Within one stream they tell people apart almost for free.
type colours []tint

// tint is the logarithm of a spot's luma, and its two chromas over its luma. Another light adds about the
// same to every tint.
type tint struct{ light, blue, red float32 }

// coloursOf reads the colours around a mesh. Beyond the picture, its edge repeats.
func coloursOf(p *codecs.Picture, mesh codecs.Mesh) colours {
	// A spot is the mean of so many samples each way. floor, in grey levels, keeps dark spots steady.
	const samples, floor = 4, 12
	black := 16
	if p.Colour.FullRange {
		black = 0
	}
	toStored := face.HeadView(mesh).Then(p.ToStored)
	all := make(colours, len(spots))
	for i, spot := range spots {
		var luma, blue, red int
		for sample := range samples * samples {
			at := toStored.Apply(codecs.Point{
				X: spot.X + spotSide*((float64(sample%samples)+0.5)/samples-0.5),
				Y: spot.Y + spotSide*((float64(sample/samples)+0.5)/samples-0.5),
			})
			x, y := int(at.X), int(at.Y)
			luma += max(nearest(p.Y, x, y)-black, 0) + floor
			blue += nearest(p.U, x/p.ChromaX, y/p.ChromaY) - 128
			red += nearest(p.V, x/p.ChromaX, y/p.ChromaY) - 128
		}
		all[i] = tint{float32(math.Log(float64(luma))), float32(blue) / float32(luma), float32(red) / float32(luma)}
	}
	return all
}

func nearest(p codecs.Plane, x, y int) int {
	return int(p.Pix[min(max(y, 0), p.Height-1)*p.Stride+min(max(x, 0), p.Width-1)])
}

func (t tint) minus(u tint) tint { return tint{t.light - u.light, t.blue - u.blue, t.red - u.red} }

// size runs from 0 to 1. No spot counts for more than its share, since some show what is behind the head.
func (t tint) size() float64 {
	const perLight, perChroma = 2, 16
	light, blue, red := perLight*t.light, perChroma*t.blue, perChroma*t.red
	return min(math.Sqrt(float64(light*light+blue*blue+red*red)), 1)
}

// distance runs from 0 to 1. A change of light, which is common to all spots, counts for little.
func (c colours) distance(other colours) float64 {
	const commonShare = 0.15
	var common tint
	count := float32(len(c))
	for i, t := range c {
		change := t.minus(other[i])
		common = tint{common.light + change.light/count, common.blue + change.blue/count, common.red + change.red/count}
	}
	var plain, relit float64
	for i, t := range c {
		change := t.minus(other[i])
		plain += change.size() / float64(count)
		relit += change.minus(common).size() / float64(count)
	}
	return min(plain, commonShare+(1-commonShare)*relit)
}
