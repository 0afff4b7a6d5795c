package follower

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"mien/codecs"
	"mien/models/face"
	"mien/models/imaging"
)

const degree = math.Pi / 180

// Lesson is a crop, and the answer that the network should give for it. The target is laid out as the
// network's output, with probabilities for the logits.
type Lesson struct {
	Crop   codecs.Plane
	Target []float32
}

// Course makes lessons. It is safe for concurrent use.
type Course struct {
	faces   []Face
	regions []face.Region
	// aside has the sharp faces that are turned aside.
	aside       []Face
	lottery     Lottery
	backgrounds []codecs.Plane
}

// NewCourse returns the course of some faces, and of some pictures that show no face to fit. It needs
// one of each at least.
func NewCourse(faces []Face, backgrounds []codecs.Plane) *Course {
	c := &Course{faces: faces, backgrounds: backgrounds, lottery: NewLottery(shares(faces))}
	for _, f := range faces {
		c.regions = append(c.regions, face.Fit{Mesh: f.Mesh}.Region())
		if f.sharp() && math.Abs(f.yaw()) > 25 {
			c.aside = append(c.aside, f)
		}
	}
	return c
}

// Lesson returns the lesson that a seed picks.
func (c *Course) Lesson(seed uint64) (Lesson, error) {
	const faceless = 0.18
	d := Dice{rand.New(rand.NewPCG(seed, 0))}
	index := c.lottery.Draw(d.Rand)
	teach := c.positive
	if d.Chance(faceless) {
		teach = c.negative
	}
	lesson, err := teach(c.faces[index], c.regions[index], d)
	if err != nil {
		return lesson, err
	}
	return lesson, spoil(lesson.Crop, d)
}

// positive shows a face about where it was a frame ago, or where the detector puts it.
func (c *Course) positive(f Face, region face.Region, d Dice) (Lesson, error) {
	slip := 1.0
	if d.Chance(0.3) {
		slip = d.Between(1, 4)
	}
	region.Centre.X += region.Side * d.About(0.018*slip)
	region.Centre.Y += region.Side * d.About(0.018*slip)
	region.Side *= math.Exp(d.About(0.035 * slip))
	region.Angle += d.About(3.5 * degree * slip)

	cut := d.Chance(0.08)
	if cut {
		f, region = cutOff(f, region, d)
	}
	toPhoto := distorted(region, d)
	crop, err := c.crop(f.Photo, toPhoto, !cut && d.Chance(0.7), d)
	if err != nil {
		return Lesson{}, err
	}
	canvas := &canvas{crop: crop, mesh: face.Moved(f.Mesh, toPhoto.Inverse()), Dice: d}
	if !cut && d.Chance(0.33) {
		texture, err := c.background(d)
		if err != nil {
			return Lesson{}, err
		}
		canvas.cover(texture)
	}

	photo := codecs.Box{W: float64(f.Photo.Width), H: float64(f.Photo.Height)}
	hidden := func(points []int) float64 {
		sum := 0.0
		for _, point := range points {
			at := canvas.mesh.Point(point)
			sum += max(canvas.opacity(at), ramp(photo.Depth(toPhoto.Apply(at)), 0, -1))
		}
		return sum / float64(len(points))
	}
	const bare, covered = 0.1, 0.35
	eyes := ramp(max(hidden(leftEye), hidden(rightEye)), covered, bare)
	mouth := ramp(hidden(lips), covered, bare)
	if f.Review != nil && f.Review.EyesCovered {
		eyes = 0
	}
	if f.Review != nil && f.Review.MouthCovered {
		mouth = 0
	}
	return Lesson{Crop: crop, Target: slices.Concat(canvas.mesh.Floats, []float32{1, float32(eyes), float32(mouth)})}, nil
}

func step(from codecs.Point, length, heading float64) codecs.Point {
	return codecs.Point{X: from.X + length*math.Cos(heading), Y: from.Y + length*math.Sin(heading)}
}

// distorted returns the follower's view of a region, a little stretched, and mirrored half of the time.
func distorted(region face.Region, d Dice) codecs.Affine {
	return d.Distortion(side, 0.025).Then(region.FollowerView())
}

// cutOff takes up to half of a face away, as a frame's edge does, from one side or two.
func cutOff(f Face, region face.Region, d Dice) (Face, face.Region) {
	box := face.Fit{Mesh: f.Mesh}.Box()
	left, top, right, bottom := 0, 0, f.Photo.Width, f.Photo.Height
	for range 1 + d.IntN(2) {
		share := d.Between(0.05, 0.48)
		switch d.IntN(5) {
		case 0:
			left = max(left, int(box.X+share*box.W))
		case 1:
			right = min(right, int(box.X+(1-share)*box.W))
		case 2:
			top = max(top, int(box.Y+share*box.H))
		default:
			bottom = min(bottom, int(box.Y+(1-share)*box.H))
		}
	}
	if right <= left || bottom <= top {
		return f, region
	}
	part := codecs.NewPlane(right-left, bottom-top)
	for y := range part.Height {
		copy(part.Row(y), f.Photo.Row(top + y)[left:])
	}
	toPart := codecs.Shift(float64(-left), float64(-top))
	region.Centre = toPart.Apply(region.Centre)
	return Face{Photo: part, Mesh: face.Moved(f.Mesh, toPart), Review: f.Review}, region
}

// crop cuts a view out of a photo. Beyond the photo, its edge repeats, or with surround set fades into a
// background.
func (c *Course) crop(photo codecs.Plane, toPhoto codecs.Affine, surround bool, d Dice) (codecs.Plane, error) {
	crop := codecs.NewPlane(side, side)
	err := imaging.Warp(crop, photo, toPhoto)
	bounds := codecs.Box{W: float64(photo.Width), H: float64(photo.Height)}
	seen := toPhoto.Cover(codecs.Box{W: side, H: side})
	if !surround || seen.Intersect(bounds).Area() > 0.97*seen.Area() {
		return crop, err
	}
	background, backgroundErr := c.background(d)
	fade := toPhoto.Zoom() * d.Between(2, 10)
	for i, grey := range crop.Pix {
		outside := -bounds.Depth(toPhoto.Apply(centreOf(i)))
		if outside > 0 {
			crop.Pix[i] = mix(grey, float64(background.Pix[i]), min(outside/fade, 1))
		}
	}
	return crop, errors.Join(err, backgroundErr)
}

// background returns a piece of a background. Some are of its middle, where a photo has its subject.
func (c *Course) background(d Dice) (codecs.Plane, error) {
	picture := c.backgrounds[d.IntN(len(c.backgrounds))]
	width, height := float64(picture.Width), float64(picture.Height)
	region := face.Region{
		Centre: codecs.Point{X: width * d.Between(0.15, 0.85), Y: height * d.Between(0.15, 0.85)},
		Side:   min(width, height) * d.Between(0.1, 0.6),
		Angle:  d.Between(0, 2*math.Pi),
	}
	if d.Chance(0.4) {
		region = face.Region{
			Centre: codecs.Point{X: width * (0.5 + d.About(0.07)), Y: height * (0.5 + d.About(0.07))},
			Side:   min(width, height) * d.Between(0.4, 0.9),
			Angle:  d.About(15 * degree),
		}
	}
	crop := codecs.NewPlane(side, side)
	return crop, imaging.Warp(crop, picture, distorted(region, d))
}

// centreOf returns the centre of the crop's pixel at an index.
func centreOf(i int) codecs.Point {
	return codecs.Point{X: float64(i%side) + 0.5, Y: float64(i/side) + 0.5}
}

// mix lays a grey over another, with an opacity from 0 to 1.
func mix(under byte, over, opacity float64) byte {
	return level(float64(under) + opacity*(over-float64(under)))
}

// level rounds a grey to the nearest that a pixel can hold.
func level(grey float64) byte { return byte(min(max(int(grey+0.5), 0), 255)) }
