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

// Fit is the mesh network's answer for a region.
type Fit struct {
	// Score is the probability that the region holds a face that the mesh fits.
	Score float32
	Mesh  codecs.Mesh
	// Patch is the region in grey.
	Patch *codecs.Patch
}

// Fit fits the mesh to the face that fills a region.
func (n *Networks) Fit(p *codecs.Picture, r Region) (Fit, error) {
	s := n.scratch.Get().(*scratch)
	defer n.scratch.Put(s)
	s.input[0].Resize(1, 3, meshSize, meshSize)
	s.outputs[0].Resize(1, 3*codecs.MeshPoints, 1, 1)
	s.outputs[1].Resize(1, 1, 1, 1)
	toFrame := r.View(meshSize).ToFrame
	if err := s.cropper.Crop(s.input[0].Data, 0, 1, p, toFrame, meshSize, meshSize); err != nil {
		return Fit{}, err
	}
	if err := n.mesh.Run(s.input[:], s.outputs[:]); err != nil {
		return Fit{}, err
	}

	mesh := Moved(codecs.Mesh{Floats: s.outputs[0].Data}, toFrame)
	patch := &codecs.Patch{Grey: s.cropper.FullRange(p.Colour), ToFrame: toFrame}
	return Fit{sigmoid(s.outputs[1].Data[0]), mesh, patch}, nil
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
	var points [codecs.MeshPoints]codecs.Point
	for i := range points {
		points[i] = turn.Apply(f.Mesh.Point(i))
	}
	return codecs.Bounds(points[:]...)
}
