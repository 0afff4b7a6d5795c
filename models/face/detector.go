package face

import (
	"cmp"
	"math"
	"slices"

	"mien/codecs"
	"mien/models/inference"
)

const (
	// Grain is the multiple of pixels in which the detector takes its input.
	Grain = 32
	// Smallest is the side, in input pixels, from which the detector finds most faces. It loses them
	// again above 100 or so.
	Smallest = 16

	cell     = 4
	minLogit = -1.4 // a score of 0.2
)

// Detection is a face that the detector saw, in pixels of the upright frame.
type Detection struct {
	Box   codecs.Box
	Score float32
	// Eyes has the eye on the image's left first.
	Eyes [2]codecs.Point
}

// View is a part of a frame as a network sees it.
type View struct {
	// ToFrame maps a point of the view to the upright frame. It may scale, turn and shift.
	ToFrame codecs.Affine
	// Width and Height are input pixels, in multiples of Grain.
	Width, Height int
}

// View returns the view of size×size pixels that shows a region.
func (r Region) View(size int) View {
	half, zoom := float64(size)/2, r.Side/float64(size)
	toFrame := codecs.Shift(-half, -half).Then(codecs.Scaling(zoom, zoom)).
		Then(codecs.Rotation(r.Angle)).Then(codecs.Shift(r.Centre.X, r.Centre.Y))
	return View{toFrame, size, size}
}

// Detector is BlazeFace. It is safe for concurrent use.
type Detector struct{ session *inference.Session }

// OpenDetector loads the network.
func OpenDetector(device inference.Device) (*Detector, error) {
	session, err := open("detector", device, "boxes", "logits")
	return &Detector{session}, err
}

// Close frees the network.
func (n *Detector) Close() { n.session.Close() }

// Detect returns the faces in a view, best first.
func (n *Detector) Detect(p *codecs.Picture, v View) ([]Detection, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	columns, rows := v.Width/cell, v.Height/cell
	s.input[0].ResizeBytes(1, 3, v.Height, v.Width)
	s.outputs[0].Resize(1, 16, rows, columns)
	s.outputs[1].Resize(1, 1, rows, columns)
	if err := s.cropper.Crop(s.input[0].Bytes, p, v.ToFrame, v.Width, v.Height); err != nil {
		return nil, err
	}
	if err := n.session.Run(s.input[:], s.outputs[:]); err != nil {
		return nil, err
	}

	var found []Detection
	for i, logit := range s.outputs[1].Data {
		if logit < minLogit {
			continue
		}
		value := func(channel int) float64 { return float64(s.outputs[0].Data[channel*rows*columns+i]) }
		point := func(channel int) codecs.Point {
			return v.ToFrame.Apply(codecs.Point{
				X: cell*(float64(i%columns)+0.5) + value(channel),
				Y: cell*(float64(i/columns)+0.5) + value(channel+1),
			})
		}
		if side := (value(2) + value(3)) / 2 * v.ToFrame.Zoom(); side >= 1 {
			found = append(found, Detection{square(point(0), side), sigmoid(logit), [2]codecs.Point{point(4), point(6)}})
		}
	}
	return Merge(found), nil
}

func square(centre codecs.Point, side float64) codecs.Box {
	return codecs.Box{X: centre.X - side/2, Y: centre.Y - side/2, W: side, H: side}
}

// Merge makes one detection of all those that show the same face, and returns them best first. Each
// has the top score of its group, and the group's mean place, weighted by score.
func Merge(found []Detection) (merged []Detection) {
	slices.SortStableFunc(found, func(a, b Detection) int { return cmp.Compare(b.Score, a.Score) })
	for len(found) > 0 {
		best := found[0]
		mean, total := best, 0.0
		found = slices.DeleteFunc(found, func(d Detection) bool {
			if best.Box.IoU(d.Box) > 0.3 {
				total += float64(d.Score)
				mean.approach(d, float64(d.Score)/total)
				return true
			}
			return Same(best.Box, d.Box)
		})
		merged = append(merged, mean)
	}
	return merged
}

func (d *Detection) approach(other Detection, share float64) {
	move := func(v *float64, to float64) { *v += share * (to - *v) }
	move(&d.Box.X, other.Box.X)
	move(&d.Box.Y, other.Box.Y)
	move(&d.Box.W, other.Box.W)
	move(&d.Box.H, other.Box.H)
	for i := range d.Eyes {
		move(&d.Eyes[i].X, other.Eyes[i].X)
		move(&d.Eyes[i].Y, other.Eyes[i].Y)
	}
}

// Same reports whether two boxes overlap too much to show different faces.
func Same(a, b codecs.Box) bool { return a.Intersect(b).Area() > 0.55*min(a.Area(), b.Area()) }

// Region returns where to fit the mesh of a detected face.
func (d Detection) Region() Region {
	return Region{d.Box.Centre(), margin * d.Box.W, slope(d.Eyes[0], d.Eyes[1])}
}

func slope(from, to codecs.Point) float64 { return math.Atan2(to.Y-from.Y, to.X-from.X) }
