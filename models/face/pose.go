package face

import (
	_ "embed"
	"encoding/json"
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"mien/codecs"
)

// meanFile is the mean mesh of the 102 neutral, frontal faces of the Face Research Lab London Set
// (DeBruine and Jones, CC BY 4.0). TestMeanMesh writes it, given -update.
//
//go:embed mean.json
var meanFile []byte

// projector turns a mesh's points into the linear map that best takes the mean face to them: it is
// the pseudo-inverse of the mean's 468×3 matrix.
var projector = sync.OnceValue(func() *mat.Dense {
	var values []float64
	var inverse mat.Dense
	if err := json.Unmarshal(meanFile, &values); err != nil {
		panic(err)
	}
	mean := mat.NewDense(codecs.MeshPoints, 3, values)
	var gram mat.Dense
	gram.Mul(mean.T(), mean)
	if err := inverse.Solve(&gram, mean.T()); err != nil {
		panic(err)
	}
	return &inverse
})

// HeadPose returns the rotation that is nearest to the linear map from the mean face to the mesh. It
// is measured from the line between the camera and the face. A rigid fit would lean on the mesh's
// own depth, which understates a turn; this counts the shift of the nose in the image as much.
func HeadPose(mesh codecs.Mesh) codecs.Pose {
	var linear [9]float64
	p := projector()
	for j := range linear {
		axis := j / 3
		for i, weight := range p.RawRowView(j % 3) { // Any origin serves, because the mean's is its centre.
			linear[j] += weight * float64(mesh.Floats[3*i+axis]-mesh.Floats[axis])
		}
	}
	var svd mat.SVD
	var u, v, r mat.Dense
	svd.Factorize(mat.NewDense(3, 3, linear[:]), mat.SVDFull)
	svd.UTo(&u)
	svd.VTo(&v)
	r.Product(&u, mat.NewDiagDense(3, []float64{1, 1, mat.Det(&u) * mat.Det(&v)}), v.T())

	// With x right, y down and z away: yaw and pitch say where the nose points, and roll how the head
	// is turned about that line.
	degrees := func(y, x float64) float32 { return float32(math.Atan2(y, x) * 180 / math.Pi) }
	return codecs.Pose{
		Yaw:   degrees(r.At(0, 2), r.At(2, 2)),
		Pitch: degrees(r.At(1, 2), math.Hypot(r.At(1, 0), r.At(1, 1))),
		Roll:  degrees(r.At(1, 0), r.At(1, 1)),
	}
}
