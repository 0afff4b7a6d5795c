package units

import (
	"math"
	"math/rand/v2"
	"slices"

	"mien/codecs"
	"mien/models/expression"
	"mien/models/face"
	"mien/models/follower"
	"mien/models/imaging"
)

// InputValues is the length of a lesson's input: each region's in turn.
const InputValues = len(face.UnitRegions) * face.RegionValues

// Course makes lessons. It is safe for concurrent use.
type Course struct {
	examples []Example
	lottery  follower.Lottery
}

// NewCourse returns the course of one example or more.
func NewCourse(examples []Example) *Course {
	var weights []float64
	for _, example := range examples {
		weights = append(weights, example.weight)
	}
	return &Course{examples, follower.NewLottery(weights)}
}

// Lesson writes the input of the lesson that a seed picks, and returns its target.
func (c *Course) Lesson(seed uint64, input []float32) (target []float32, err error) {
	random := rand.New(rand.NewPCG(seed, 0))
	index := c.lottery.Draw(random)
	aligned, err := c.examples[index].slipped(random)
	if err != nil {
		return nil, err
	}
	aligned = spoilt(aligned, random)
	for i, region := range face.UnitRegions {
		if err := region.Describe(aligned, input[i*face.RegionValues:]); err != nil {
			return nil, err
		}
	}
	return c.examples[index].target, nil
}

// slipped aligns the face a little stretched, and by landmarks that are a little off. The mouth's are
// further off, as under a cover, so that the framing tells the upper face nothing about the mouth.
func (e Example) slipped(random *rand.Rand) (codecs.Plane, error) {
	point := func(i int) codecs.Point {
		return codecs.Point{X: float64(e.landmarks[2*i]), Y: float64(e.landmarks[2*i+1])}
	}
	const leftEye, rightEye, mouth = 36, 42, 48 // the first landmark of each
	centre := point(leftEye).Mid(point(mouth + 6))
	size := point(leftEye).Mid(point(rightEye + 3)).Distance(point(mouth).Mid(point(mouth + 6)))
	about := func(deviation float64) float64 { return deviation * random.NormFloat64() }

	landmarks := slices.Clone(e.landmarks)
	for _, part := range []struct {
		first, count int
		slip         float64
	}{{leftEye, 6, 0.025}, {rightEye, 6, 0.025}, {mouth, 12, 0.05}} {
		x, y := about(part.slip*size), about(part.slip*size)
		for i := part.first; i < part.first+part.count; i++ {
			landmarks[2*i] += float32(x)
			landmarks[2*i+1] += float32(y)
		}
	}
	stretch := math.Exp(about(0.03))
	picture := imaging.PictureOf(e.Photo)
	picture.ToStored = codecs.Shift(-centre.X, -centre.Y).
		Then(codecs.Scaling(stretch, 1/stretch)).
		Then(codecs.Shift(centre.X, centre.Y))
	patch, err := expression.Align(picture, landmarks, face.UnitsPatch)
	if err != nil {
		return codecs.Plane{}, err
	}
	if random.IntN(4) == 0 {
		lowerLip := point(57).Mid(point(66))
		lighten(patch.Grey, patch.ToFrame.Then(picture.ToStored).Inverse().Apply(lowerLip), random)
	}
	return patch.Grey, nil
}

// lighten puts a light patch on a lip, which the network must learn not to take for teeth.
func lighten(p codecs.Plane, at codecs.Point, random *rand.Rand) {
	width, height, gain := 2.5+2.5*random.Float64(), 0.9+0.6*random.Float64(), 0.7*random.Float64()
	for y := max(int(at.Y)-3, 0); y < min(int(at.Y)+4, p.Height); y++ {
		for x := max(int(at.X)-8, 0); x < min(int(at.X)+9, p.Width); x++ {
			across, down := (float64(x)+0.5-at.X)/width, (float64(y)+0.5-at.Y)/height
			p.Row(y)[x] = byte(min(float64(p.Row(y)[x])*(1+gain*math.Exp(-across*across-down*down)), 255))
		}
	}
}

// spoilt returns an aligned face as another light and another camera might show it, and mirrored half of
// the time. It may change the pixels that it is given.
func spoilt(aligned codecs.Plane, random *rand.Rand) codecs.Plane {
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	if random.IntN(2) == 0 {
		aligned = imaging.Mirrored(aligned)
	}
	// Most strong actions are on small photos, so blur must be no sign of one.
	if random.IntN(3) > 0 {
		sharpen(aligned, between(-0.9, 1.5))
	}
	gain := between(0.7, 1.1)
	if random.IntN(6) == 0 {
		gain = between(0.15, 0.6)
	}
	imaging.Relight(aligned, math.Exp(0.3*random.NormFloat64()), gain)
	if random.IntN(5) == 0 {
		imaging.AddGaussian(aligned, between(1, 8*gain), random)
	}
	return aligned
}

// sharpen moves each pixel away from the mean of its four neighbours. A negative amount blurs.
func sharpen(p codecs.Plane, amount float64) {
	before := slices.Clone(p.Pix)
	weight := int(amount * 64)
	for i := p.Stride; i < len(before)-p.Stride; i++ {
		around := int(before[i-1]) + int(before[i+1]) + int(before[i-p.Stride]) + int(before[i+p.Stride])
		grey := int(before[i])
		p.Pix[i] = byte(min(max(grey+(weight*(4*grey-around)+128)>>8, 0), 255))
	}
}
