package spotter

import (
	"math"

	"mien/codecs"
	"mien/models/face"
	"mien/models/follower"
	"mien/models/imaging"
)

const (
	// A cutting has patchSize pixels each way, of which a face spans patchFace.
	patchSize, patchFace = face.FollowerSize, 34
	degree               = math.Pi / 180
)

// cutting is a piece of a photo, to be pasted into a scene.
type cutting struct {
	patch codecs.Plane
	// toPhoto maps a point of the patch to the photo, and photo has the bounds beyond which the cutting fades.
	toPhoto codecs.Affine
	photo   codecs.Box
}

// view maps a plane of size×size pixels to a region, a little stretched, and mirrored half of the time.
func view(region face.Region, size int, d dice) codecs.Affine {
	return d.Distortion(float64(size), 0.06).Then(region.View(size).ToFrame)
}

// texture fills a square plane with a piece of a background.
func (c *Course) texture(plane codecs.Plane, d dice) error {
	picture := c.backgrounds[d.IntN(len(c.backgrounds))]
	bounds := boundsOf(picture)
	side := min(float64(plane.Width)*d.scale(0.7, 4), bounds.W, bounds.H)
	centres := codecs.Box{X: side / 2, Y: side / 2, W: bounds.W - side, H: bounds.H - side}
	region := face.Region{Centre: d.within(centres), Side: side}
	region.Angle = float64(d.IntN(4)) * 90 * degree
	if d.Chance(0.4) {
		region.Angle = d.Between(0, 360*degree)
	}
	if err := imaging.Warp(plane, picture, view(region, plane.Width, d)); err != nil {
		return err
	}
	if d.Chance(0.25) { // A negative is as good as another picture.
		for i, grey := range plane.Pix {
			plane.Pix[i] = 255 - grey
		}
	}
	imaging.Relight(plane, math.Exp(d.About(0.3)), d.Between(0.6, 1.2))
	return nil
}

func (c *Course) pick(d dice) Head { return c.heads[c.lottery.Draw(d.Rand)] }

func cut(photo codecs.Plane, region face.Region, d dice) (cutting, error) {
	piece := cutting{codecs.NewPlane(patchSize, patchSize), view(region, patchSize, d), boundsOf(photo)}
	return piece, imaging.Warp(piece.patch, photo, piece.toPhoto)
}

// head cuts out a head. Some lie on their side or upside down, and some have their eyes or mouth covered.
func (c *Course) head(d dice) (cutting, error) {
	head := c.pick(d)
	region := face.Region{Centre: head.Box.Centre(), Side: head.Box.W * patchSize / patchFace, Angle: d.About(13 * degree)}
	turned := d.Chance(0.12)
	if turned {
		region.Angle += float64(1+d.IntN(3)) * 90 * degree
	}
	piece, err := cut(head.Photo, region, d)
	if err != nil || turned || !d.Chance(0.12) {
		return piece, err
	}
	cover, err := c.thing(d)
	if err != nil {
		return piece, err
	}
	at := codecs.Point{X: patchSize/2 + d.About(8), Y: patchSize/2 + d.Between(5, 18)}
	return piece, cover.paste(piece.patch, at, d.Between(12, 20), d)
}

// thing cuts out something that is no face: a piece of a background, or an eye, an ear or a chin from close by.
func (c *Course) thing(d dice) (cutting, error) {
	if head := c.pick(d); head.Box.W > patchSize && d.Chance(0.5) {
		side := head.Box.W * d.Between(0.3, 0.6)
		return cut(head.Photo, face.Region{Centre: d.within(head.Box), Side: side, Angle: d.About(20 * degree)}, d)
	}
	// Its bounds are like those of a tightly cropped face.
	reach := d.Between(0.55, 1) * patchFace
	bounds := codecs.Box{X: patchSize/2 - reach, Y: patchSize/2 - reach, W: 2 * reach, H: 2 * reach}
	piece := cutting{codecs.NewPlane(patchSize, patchSize), codecs.Shift(0, 0), bounds}
	return piece, c.texture(piece.patch, d)
}

// paste spoils a cutting and lays it on a scene, in an oval with a soft edge. patchFace pixels of the cutting
// become side pixels.
func (c cutting) paste(scene codecs.Plane, centre codecs.Point, side float64, d dice) error {
	if err := follower.Spoil(c.patch, d.Rand); err != nil {
		return err
	}
	zoom := patchFace / side
	size := int(patchSize/zoom) + 1
	left, top := int(centre.X)-size/2, int(centre.Y)-size/2
	toPatch := codecs.Shift(float64(left)-centre.X, float64(top)-centre.Y).
		Then(codecs.Scaling(zoom, zoom)).
		Then(codecs.Shift(patchSize/2, patchSize/2))
	scaled := codecs.NewPlane(size, size)
	if err := imaging.Warp(scaled, c.patch, toPatch); err != nil {
		return err
	}

	width, height, fade := side*d.Between(0.5, 0.93), side*d.Between(0.62, 0.93), side*d.Between(0.04, 0.2)
	toPhoto := toPatch.Then(c.toPhoto)
	perPhotoPixel := 1 / toPhoto.Zoom()
	for y := max(top, 0); y < min(top+size, scene.Height); y++ {
		under, over := scene.Row(y), scaled.Row(y-top)
		for x := max(left, 0); x < min(left+size, scene.Width); x++ {
			across, down := (float64(x)+0.5-centre.X)/width, (float64(y)+0.5-centre.Y)/height
			inOval := (1 - across*across - down*down) * width / 2 // about the pixels to its edge
			if inOval <= 0 {
				continue
			}
			at := toPhoto.Apply(codecs.Point{X: float64(x-left) + 0.5, Y: float64(y-top) + 0.5})
			opacity := min(inOval/fade, 1+c.photo.Depth(at)*perPhotoPixel/fade, 1)
			if opacity > 0 {
				under[x] = byte(float64(under[x]) + opacity*(float64(over[x-left])-float64(under[x])) + 0.5)
			}
		}
	}
	return nil
}
