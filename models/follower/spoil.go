package follower

import (
	"bytes"
	"errors"
	"image"
	"image/jpeg"
	"math"
	"slices"

	"mien/codecs"
	"mien/models/imaging"
)

// spoil changes a crop as another light and another camera might. Many are left nearly as they are.
func spoil(crop codecs.Plane, d Dice) error {
	if d.Chance(0.3) {
		shade(crop, d)
	}
	gain := d.Between(0.7, 1.15)
	if d.Chance(0.15) {
		gain = d.Between(0.08, 0.5)
	}
	imaging.Relight(crop, math.Exp(d.About(0.25)), gain)
	if d.Chance(0.08) {
		smear(crop, d)
	}
	small := crop
	if d.Chance(0.25) {
		size := 14 + d.IntN(30)
		small = codecs.NewPlane(size, size)
		if err := rescale(small, crop); err != nil {
			return err
		}
	}
	if d.Chance(0.25) {
		imaging.AddGaussian(small, min(gain, 0.5)*28*d.Float64()*d.Float64()+1, d.Rand)
	}
	var err error
	if d.Chance(0.08) {
		err = compress(small, 15+d.IntN(50))
	}
	if small.Width != crop.Width {
		err = errors.Join(err, rescale(crop, small))
	}
	return err
}

func rescale(dst, src codecs.Plane) error {
	zoom := float64(src.Width) / float64(dst.Width)
	return imaging.Warp(dst, src, codecs.Scaling(zoom, zoom))
}

// shade puts one side of the crop in shadow, with an edge that may be hard or span the whole of it.
func shade(crop codecs.Plane, d Dice) {
	across := step(codecs.Point{}, 1/d.Between(6, 70), d.Between(0, 2*math.Pi))
	edge := codecs.Point{X: d.Between(10, side-10), Y: d.Between(10, side-10)}
	depth := d.Between(0.1, 0.65)
	for i, grey := range crop.Pix {
		at := centreOf(i)
		crop.Pix[i] = mix(grey, 0, depth*ramp((at.X-edge.X)*across.X+(at.Y-edge.Y)*across.Y, -0.5, 0.5))
	}
}

// smear blurs the crop along a line, as motion does.
func smear(crop codecs.Plane, d Dice) {
	const taps = 5
	sharp := slices.Clone(crop.Pix)
	length, heading := d.Between(2, 7), d.Between(0, math.Pi)
	var sums [side * side]int
	for tap := range taps {
		offset := step(codecs.Point{}, length*(float64(tap)/(taps-1)-0.5), heading)
		dx, dy := int(math.Round(offset.X)), int(math.Round(offset.Y))
		for i := range sums {
			sums[i] += int(sharp[min(max(i/side+dy, 0), side-1)*side+min(max(i%side+dx, 0), side-1)])
		}
	}
	for i, sum := range sums {
		crop.Pix[i] = byte((sum + taps/2) / taps)
	}
}

// compress puts a plane through JPEG.
func compress(p codecs.Plane, quality int) error {
	var file bytes.Buffer
	grey := &image.Gray{Pix: p.Pix, Stride: p.Stride, Rect: image.Rect(0, 0, p.Width, p.Height)}
	if err := jpeg.Encode(&file, grey, &jpeg.Options{Quality: quality}); err != nil {
		return err
	}
	decoded, err := jpeg.Decode(&file)
	if err != nil {
		return err
	}
	grey = decoded.(*image.Gray)
	for y := range p.Height {
		copy(p.Row(y), grey.Pix[y*grey.Stride:])
	}
	return nil
}
