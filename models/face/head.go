package face

import (
	_ "embed"
	"encoding/json"
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"mien/codecs"
)

// meanFile is the mean mesh of the 102 neutral, frontal faces of the Face Research Lab London Set
// (DeBruine and Jones, CC BY 4.0), about its centre, with the outer eye corners 1 apart.
// TestMeanMesh writes it, given -update.
//
//go:embed mean.json
var meanFile []byte

// eyeSpan is the distance between an adult's outer eye corners, in millimetres.
const eyeSpan = 90

type meanFace struct {
	mesh codecs.Mesh
	// projector turns a mesh's points into the linear map that best takes the mean to them: it is the
	// pseudo-inverse of the mean's 468×3 matrix.
	projector mat.Dense
}

var mean = sync.OnceValue(func() *meanFace {
	m, values := new(meanFace), []float64(nil)
	if err := json.Unmarshal(meanFile, &values); err != nil {
		panic(err)
	}
	for _, v := range values {
		m.mesh.Floats = append(m.mesh.Floats, float32(v))
	}
	points, gram := mat.NewDense(codecs.MeshPoints, 3, values), new(mat.Dense)
	gram.Mul(points.T(), points)
	if err := m.projector.Solve(gram, points.T()); err != nil {
		panic(err)
	}
	return m
})

func vector(m codecs.Mesh, i int) r3.Vec {
	return r3.Vec{X: float64(m.Floats[3*i]), Y: float64(m.Floats[3*i+1]), Z: float64(m.Floats[3*i+2])}
}

// Head is a mesh with the way in which it is turned. In the image and in the head's own frame alike,
// x runs right, y down and z away.
type Head struct {
	mesh codecs.Mesh
	// turn takes a direction from the head's frame to the image's.
	turn *r3.Mat
	// span is the distance between the outer eye corners, in pixels.
	span float64
}

// NewHead finds the rotation that is nearest to the linear map from the mean face to the mesh. A rigid
// fit would lean on the mesh's own depth, which understates a turn; this counts the shift of the nose
// in the image as much.
func NewHead(mesh codecs.Mesh) Head {
	var linear [9]float64
	for j := range linear {
		axis := j / 3
		for i, weight := range mean().projector.RawRowView(j % 3) { // Any origin serves, because the mean's is its centre.
			linear[j] += weight * float64(mesh.Floats[3*i+axis]-mesh.Floats[axis])
		}
	}
	var svd mat.SVD
	var u, v, r mat.Dense
	svd.Factorize(mat.NewDense(3, 3, linear[:]), mat.SVDFull)
	svd.UTo(&u)
	svd.VTo(&v)
	r.Product(&u, mat.NewDiagDense(3, []float64{1, 1, mat.Det(&u) * mat.Det(&v)}), v.T())
	return Head{mesh, r3.NewMat(r.RawMatrix().Data), r3.Norm(r3.Sub(vector(mesh, leftEyeCorner), vector(mesh, rightEyeCorner)))}
}

func degrees(y, x float64) float32 { return float32(math.Atan2(y, x) * 180 / math.Pi) }

// Pose says where the nose points, from the line between the camera and the face, and how the head
// is turned about the nose's line.
func (h Head) Pose() codecs.Pose {
	// A mesh understates a turn to the side. The first four people of Pointing'04 set this factor.
	const yawGain = 1.1
	r := h.turn
	return codecs.Pose{
		Yaw:   yawGain * degrees(r.At(0, 2), r.At(2, 2)),
		Pitch: degrees(r.At(1, 2), math.Hypot(r.At(1, 0), r.At(1, 1))),
		Roll:  degrees(r.At(1, 0), r.At(1, 1)),
	}
}

// Offset leads from the middle of some mesh points to the middle of others, in the head's own frame and
// in units of the span of its eyes.
func (h Head) Offset(from, to []int) r3.Vec {
	middle := func(points []int) (sum r3.Vec) {
		for _, i := range points {
			sum = r3.Add(sum, vector(h.mesh, i))
		}
		return r3.Scale(1/float64(len(points)), sum)
	}
	return r3.Scale(1/h.span, h.turn.MulVecTrans(r3.Sub(middle(to), middle(from))))
}

// Lens is a pinhole camera.
type Lens struct {
	Centre codecs.Point
	// Focal is in pixels.
	Focal float64
}

// LensOf returns the lens that took a frame.
func LensOf(f *codecs.Frame) Lens {
	w, h := float64(f.Width), float64(f.Height)
	return Lens{codecs.Point{X: w / 2, Y: h / 2}, max(w, h) / 2 / math.Tan(f.FOV*math.Pi/360)}
}

// eyes returns the point between the eyes, from the image's centre.
func (h Head) eyes(l Lens) codecs.Point {
	p := h.mesh.Point(leftEyeCorner).Mid(h.mesh.Point(rightEyeCorner))
	return codecs.Point{X: p.X - l.Centre.X, Y: p.Y - l.Centre.Y}
}

// Position returns x, y and z of the point between the eyes, in millimetres from the lens, for a
// head of an adult's usual size.
func (h Head) Position(l Lens) codecs.Floats {
	p, perPixel := h.eyes(l), eyeSpan/h.span
	return codecs.Floats{float32(p.X * perPixel), float32(p.Y * perPixel), float32(l.Focal * perPixel)}
}
