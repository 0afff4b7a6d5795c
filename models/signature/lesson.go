package signature

import (
	"image"
	"math"
	"math/rand/v2"

	"mien/codecs"
	"mien/models/face"
	"mien/models/follower"
	"mien/models/imaging"
)

// Portrait is a photo of a subject. Its first view is the photo itself, and any others are turned copies.
type Portrait []follower.Face

// Subject is the portraits of one person.
type Subject []Portrait

// Course makes lessons. It is safe for concurrent use.
type Course struct {
	subjects []Subject
	lottery  follower.Lottery
}

// NewCourse returns the course of some subjects.
func NewCourse(subjects []Subject) *Course {
	// A subject with one photo teaches little of what may change in a face.
	const single = 0.4
	var shares []float64
	for _, subject := range subjects {
		share := math.Pow(float64(min(len(subject), 40)), 0.7)
		if len(subject) == 1 {
			share = single
		}
		shares = append(shares, share)
	}
	return &Course{subjects, follower.NewLottery(shares)}
}

// Lesson returns the crop that a seed picks, and the index of its subject.
func (c *Course) Lesson(seed uint64) (crop codecs.Plane, subject int, err error) {
	random := rand.New(rand.NewPCG(seed, 0))
	subject, shown := c.pick(random)
	toPhoto := jitter(random).Then(face.SignatureView(shown.Mesh))
	crop = codecs.NewPlane(side, side)
	if err := imaging.Warp(crop, shown.Photo, toPhoto); err != nil {
		return crop, subject, err
	}
	if random.Float64() < 0.35 {
		_, donor := c.pick(random)
		if err := swapMouth(crop, toPhoto.Inverse().Apply(mouthOf(shown)), donor); err != nil {
			return crop, subject, err
		}
	}
	if random.Float64() < 0.25 {
		corner := image.Pt(random.IntN(side)-8, random.IntN(side)-8)
		cover := image.Rectangle{Min: corner, Max: corner.Add(image.Pt(10+random.IntN(20), 10+random.IntN(20)))}
		imaging.Fill(crop, cover.Intersect(image.Rect(0, 0, side, side)), byte(random.IntN(256)))
	}
	return crop, subject, follower.Spoil(crop, random)
}

func (c *Course) pick(random *rand.Rand) (subject int, shown follower.Face) {
	subject = c.lottery.Draw(random)
	portrait := c.subjects[subject][random.IntN(len(c.subjects[subject]))]
	if random.IntN(3) == 0 {
		return subject, portrait[0]
	}
	return subject, portrait[random.IntN(len(portrait))]
}

// jitter returns a map of the crop onto itself that errs as a mesh may, and mirrors half of the time.
func jitter(random *rand.Rand) codecs.Affine {
	about := func(deviation float64) float64 { return deviation * random.NormFloat64() }
	zoom := math.Exp(about(0.04))
	mirror := float64(1 - 2*random.IntN(2))
	return codecs.Shift(-side/2, -side/2).
		Then(codecs.Scaling(mirror*zoom*math.Exp(about(0.02)), zoom)).
		Then(codecs.Rotation(about(0.04))).
		Then(codecs.Shift(side/2+about(1.2), side/2+about(1.2)))
}

func mouthOf(f follower.Face) codecs.Point {
	const upperLip, lowerLip = 13, 14
	return f.Mesh.Point(upperLip).Mid(f.Mesh.Point(lowerLip))
}

// swapMouth blends another's mouth into a crop, so that a smile or a word does not come to stand for a person.
func swapMouth(crop codecs.Plane, at codecs.Point, donor follower.Face) error {
	const halfWidth, halfHeight, feather = 17, 10, 0.4
	toDonor := face.SignatureView(donor.Mesh)
	from := toDonor.Inverse().Apply(mouthOf(donor))
	other := codecs.NewPlane(side, side)
	if err := imaging.Warp(other, donor.Photo, codecs.Shift(from.X-at.X, from.Y-at.Y).Then(toDonor)); err != nil {
		return err
	}
	var opacity [side * side]float64
	own, given := 1.0, 1.0
	for i := range opacity {
		x, y := (float64(i%side)-at.X)/halfWidth, (float64(i/side)-at.Y)/halfHeight
		if square := x*x + y*y; square < 1 {
			opacity[i] = min((1-math.Sqrt(square))/feather, 1)
			own += (1 - opacity[i]) * float64(crop.Pix[i])
			given += (1 - opacity[i]) * float64(other.Pix[i])
		}
	}
	for i, share := range opacity {
		if share > 0 {
			matched := min(float64(other.Pix[i])*own/given, 255)
			crop.Pix[i] = byte(share*matched + (1-share)*float64(crop.Pix[i]))
		}
	}
	return nil
}
