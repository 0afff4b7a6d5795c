package follower

import (
	"math"

	"mien/codecs"
	"mien/models/face"
)

// negative shows what the mesh must not be said to fit.
func (c *Course) negative(f Face, region face.Region, d Dice) (lesson Lesson, err error) {
	lesson.Target = make([]float32, face.FollowerValues)
	lesson.Target[face.EyesLogit] = unknown
	lesson.Target[face.MouthLogit] = unknown
	photo := f.Photo
	switch kind := d.Float64(); {
	case kind < 0.33:
		lesson.Crop, err = c.background(d)
		return lesson, err
	case kind < 0.45 && len(c.aside) > 0:
		photo, region, err = profile(c.aside[d.IntN(len(c.aside))], d)
	case kind < 0.57 && len(c.aside) > 0:
		f = c.aside[d.IntN(len(c.aside))]
		photo, region = f.Photo, ear(f, d)
	default:
		region = misplaced(region, d)
	}
	if err != nil {
		return lesson, err
	}
	lesson.Crop, err = c.crop(photo, distorted(region, d), d.Chance(0.8), d)
	return lesson, err
}

// misplaced returns a face's region turned, slid off, or of another size.
func misplaced(region face.Region, d Dice) face.Region {
	away := region.Side * d.Between(0, 0.08)
	switch kind := d.Float64(); {
	case kind < 0.45:
		region.Angle += d.Between(65, 295) * degree
		region.Side *= math.Exp(d.About(0.12))
	case kind < 0.75:
		away = region.Side * d.Between(0.3, 0.6)
		region.Angle += d.About(25 * degree)
	case kind < 0.95: // an eye, hair or a chin
		away = region.Side * d.Between(0.1, 0.5)
		region.Angle += d.About(25 * degree)
		region.Side *= d.Between(0.2, 0.5)
	default:
		region.Side *= d.Between(2.2, 3.5)
	}
	region.Centre = step(region.Centre, away, d.Between(0, 2*math.Pi))
	return region
}

// ear returns a region about the ear that a face shows when it is turned aside.
func ear(f Face, d Dice) face.Region {
	region := face.Fit{Mesh: f.Mesh}.Region()
	near := 234 // the mesh's edge, on the image's left
	if f.yaw() > 0 {
		near = 454
	}
	region.Centre = step(f.Mesh.Point(near), region.Side*d.Between(0, 0.12), d.Between(0, 2*math.Pi))
	region.Side *= d.Between(0.3, 0.8)
	region.Angle += d.About(30 * degree)
	return region
}

// profile turns a face that looks aside until its far half is out of sight, and returns where it then is.
func profile(f Face, d Dice) (codecs.Plane, face.Region, error) {
	yaw := f.yaw()
	photo, err := turnAside(f, math.Copysign(d.Between(75, 92)-math.Abs(yaw), yaw)*degree)
	region := face.Fit{Mesh: f.Mesh}.Region()
	region.Centre = step(region.Centre, region.Side*d.Between(0, 0.1), d.Between(0, 2*math.Pi))
	region.Side *= math.Exp(d.About(0.12))
	region.Angle += d.About(18 * degree)
	return photo, region, err
}
