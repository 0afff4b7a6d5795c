package face

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/spatial/r3"

	"mien/codecs"
)

// twins has, for each mesh point, the one that lies across the mean face from it.
var twins = sync.OnceValue(func() []int {
	twins := make([]int, codecs.MeshPoints)
	// The mean face leans a little, so it is mirrored in the plane that lies midway between its eyes.
	mesh := mean().mesh
	left, right := vector(mesh, leftEyeCorner), vector(mesh, rightEyeCorner)
	across := r3.Unit(r3.Sub(right, left))
	for i := range twins {
		point := vector(mesh, i)
		mirrored := r3.Sub(point, r3.Scale(2*r3.Dot(point, across), across))
		nearest := math.Inf(1)
		for j := range twins {
			distance := r3.Norm(r3.Sub(vector(mesh, j), mirrored))
			if distance < nearest {
				nearest = distance
				twins[i] = j
			}
		}
	}
	return twins
})

// Moved returns a copy of a mesh under a map, with its depth scaled alike. Where the map mirrors, the
// points of the two sides change places, so that each index keeps its side of the image.
func Moved(mesh codecs.Mesh, by codecs.Affine) codecs.Mesh {
	zoom := by.Zoom()
	mirrors := by[0]*by[4] < by[1]*by[3]
	moved := make(codecs.Floats, 0, 3*codecs.MeshPoints)
	for i := range codecs.MeshPoints {
		if mirrors {
			i = twins()[i]
		}
		at := by.Apply(mesh.Point(i))
		moved = append(moved, float32(at.X), float32(at.Y), float32(mesh.Depth(i)*zoom))
	}
	return codecs.Mesh{Floats: moved}
}
