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
// (DeBruine and Jones, CC BY 4.0). TestMeanMesh writes it, given -update.
//
//go:embed mean.json
var meanFile []byte

// head is the part of the mean mesh that the jaw does not move, about its own centre.
var head = sync.OnceValue(func() (h struct {
	indices []int
	points  []r3.Vec
}) {
	const noseBase = 2
	var mean codecs.Mesh
	if err := json.Unmarshal(meanFile, &mean.Floats); err != nil {
		panic(err)
	}
	for i := range codecs.MeshPoints {
		if mean.Point(i).Y <= mean.Point(noseBase).Y {
			h.indices = append(h.indices, i)
		}
	}
	h.points = centred(mean, h.indices)
	return h
})

func centred(mesh codecs.Mesh, indices []int) []r3.Vec {
	points, centre := make([]r3.Vec, len(indices)), r3.Vec{}
	for j, i := range indices {
		points[j] = r3.Vec{X: mesh.Point(i).X, Y: mesh.Point(i).Y, Z: mesh.Depth(i)}
		centre = r3.Add(centre, r3.Scale(1/float64(len(points)), points[j]))
	}
	for j := range points {
		points[j] = r3.Sub(points[j], centre)
	}
	return points
}

// HeadPose returns the turn that best lays the mean face on a mesh. It is measured from the line
// between the camera and the face.
func HeadPose(mesh codecs.Mesh) codecs.Pose {
	h := head()
	var covariance [9]float64
	for j, p := range centred(mesh, h.indices) {
		q := h.points[j]
		for row, v := range [3]float64{p.X, p.Y, p.Z} {
			covariance[3*row] += v * q.X
			covariance[3*row+1] += v * q.Y
			covariance[3*row+2] += v * q.Z
		}
	}
	var svd mat.SVD
	var u, v, r mat.Dense
	svd.Factorize(mat.NewDense(3, 3, covariance[:]), mat.SVDFull)
	svd.UTo(&u)
	svd.VTo(&v)
	r.Product(&u, mat.NewDiagDense(3, []float64{1, 1, mat.Det(&u) * mat.Det(&v)}), v.T())

	// With x right, y down and z away, the head pitches, then yaws, then rolls in the image's plane.
	degrees := func(y, x float64) float32 { return float32(math.Atan2(y, x) * 180 / math.Pi) }
	return codecs.Pose{
		Yaw:   degrees(-r.At(2, 0), math.Hypot(r.At(0, 0), r.At(1, 0))),
		Pitch: degrees(-r.At(2, 1), r.At(2, 2)),
		Roll:  degrees(r.At(1, 0), r.At(0, 0)),
	}
}
