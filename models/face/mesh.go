package face

import (
	"math"

	"mien/codecs"
)

const (
	meshSize = 192
	// margin is the side of the mesh's input over that of the face.
	margin = 1.5

	leftEyeCorner, rightEyeCorner = 33, 263 // the outer ones, by the side of the image
)

// Region is a square of the upright frame, turned clockwise by Angle radians.
type Region struct {
	Centre      codecs.Point
	Side, Angle float64
}

// Drift says how badly r frames a face whose own region is want. It is 0 for a perfect match, and
// 0.1 where the two are a tenth of a side apart.
func (r Region) Drift(want Region) float64 {
	turn := math.Abs(math.Remainder(r.Angle-want.Angle, 2*math.Pi))
	return max(r.Centre.Distance(want.Centre)/want.Side, math.Abs(math.Log(r.Side/want.Side))/2, turn/3)
}

// Snapped returns the nearest region on a grid of about 1/400 of its side. A network that follows its own
// answers would otherwise turn the last digits of a CPU's arithmetic into other pixels in the next crop,
// and so into visibly other results.
func (r Region) Snapped() Region {
	const step = 1.0 / 400
	snap := func(v, to float64) float64 { return math.Round(v/to) * to }
	side := math.Exp(snap(math.Log(r.Side), 2*step))
	pitch := math.Exp2(math.Round(math.Log2(side * step))) // The same grid serves sides that are nearly the same.
	return Region{codecs.Point{X: snap(r.Centre.X, pitch), Y: snap(r.Centre.Y, pitch)}, side, snap(r.Angle, 2*step)}
}

// Fit is the mesh network's answer for a region.
type Fit struct {
	// Score is the probability that the region holds a face that the mesh fits.
	Score float32
	Mesh  codecs.Mesh
}

// Fit fits the mesh to the face that fills a region.
func (n *Networks) Fit(p *codecs.Picture, r Region) (Fit, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.input[0].ResizeBytes(1, 3, meshSize, meshSize)
	s.outputs[0].Resize(1, 3*codecs.MeshPoints, 1, 1)
	s.outputs[1].Resize(1, 1, 1, 1)
	toFrame := r.View(meshSize).ToFrame
	if err := s.cropper.Crop(s.input[0].Bytes, p, toFrame, meshSize, meshSize); err != nil {
		return Fit{}, err
	}
	if err := n.mesh.Run(s.input[:], s.outputs[:]); err != nil {
		return Fit{}, err
	}

	mesh := Moved(codecs.Mesh{Floats: s.outputs[0].Data}, toFrame)
	return Fit{sigmoid(s.outputs[1].Data[0]), mesh}, nil
}

// Box returns the bounds of the mesh.
func (f Fit) Box() codecs.Box { return f.bounds(codecs.Rotation(0)) }

// Region returns the region that frames the fitted face best: where to look in the next frame.
func (f Fit) Region() Region {
	angle := slope(f.Mesh.Point(leftEyeCorner), f.Mesh.Point(rightEyeCorner))
	level := f.bounds(codecs.Rotation(-angle))
	return Region{codecs.Rotation(angle).Apply(level.Centre()), margin * max(level.W, level.H), angle}
}

func (f Fit) bounds(turn codecs.Affine) codecs.Box {
	low := turn.Apply(f.Mesh.Point(0))
	high := low
	for i := 1; i < codecs.MeshPoints; i++ {
		p := turn.Apply(f.Mesh.Point(i))
		low.X, high.X = widen(low.X, high.X, p.X)
		low.Y, high.Y = widen(low.Y, high.Y, p.Y)
	}
	return codecs.Bounds(low, high)
}

// widen returns the range that also holds v. It is several times as fast as min and max.
func widen(low, high, v float64) (float64, float64) {
	if v < low {
		return v, high
	} else if v > high {
		return low, v
	}
	return low, high
}
