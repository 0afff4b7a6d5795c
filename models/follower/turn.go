package follower

import (
	"math"
	"math/rand/v2"

	"mien/codecs"
	"mien/models/face"
	"mien/models/imaging"
)

// sharp reports whether a face has as many pixels as the follower reads.
func (f Face) sharp() bool { return face.Fit{Mesh: f.Mesh}.Box().H >= side }

// yaw is in degrees.
func (f Face) yaw() float64 { return float64(face.NewHead(f.Mesh).Pose().Yaw) }

// Turned returns a photo of the face turned further aside, or else up or down, as a seed picks. Few
// photos show a face beyond 30°. The photo is laid on the mesh as on a relief, and seen from elsewhere.
func (f Face) Turned(seed uint64) (codecs.Plane, error) {
	d := Dice{rand.New(rand.NewPCG(seed, 1))}
	yaw := f.yaw()
	if math.Abs(yaw) > 8 || d.Chance(0.3) {
		return turnAside(f, math.Copysign(d.Between(15, 42)*degree, yaw))
	}
	// A nod is a turn aside of the photo with its rows and columns swapped.
	swap := codecs.Affine{0, 1, 0, 1, 0, 0}
	swapped := codecs.NewPlane(f.Photo.Height, f.Photo.Width)
	if err := imaging.Warp(swapped, f.Photo, swap); err != nil {
		return swapped, err
	}
	turned, err := turnAside(Face{Photo: swapped, Mesh: face.Moved(f.Mesh, swap)}, d.Sign()*d.Between(14, 32)*degree)
	if err != nil {
		return turned, err
	}
	nodded := codecs.NewPlane(f.Photo.Width, f.Photo.Height)
	return nodded, imaging.Warp(nodded, turned, swap)
}

// turnAside turns a face about the photo's upright axis. A positive angle moves the nose to the left.
func turnAside(f Face, angle float64) (codecs.Plane, error) {
	box := face.Fit{Mesh: f.Mesh}.Box()
	perLevel := max(box.W, box.H) / 192
	depths, err := relief(f, perLevel)
	if err != nil {
		return depths, err
	}
	sin, cos := math.Sincos(angle)
	axis := box.Centre().X
	turned := codecs.NewPlane(f.Photo.Width, f.Photo.Height)
	nearest := make([]float64, turned.Width)
	for y := range turned.Height {
		from, to, levels := f.Photo.Row(y), turned.Row(y), depths.Row(y)
		for x := range nearest {
			nearest[x] = math.Inf(1)
		}
		// place returns where a pixel of the row is seen, and how far away. Beyond the photo its edge repeats.
		place := func(x int) (seen, depth, grey float64) {
			at := min(max(x, 0), len(from)-1)
			across, away := float64(x)+0.5-axis, (float64(levels[at])-128)*perLevel
			return axis + across*cos + away*sin - 0.5, away*cos - across*sin, float64(from[at])
		}
		for x := -len(from); x < 2*len(from); x++ {
			left, depth, leftGrey := place(x)
			right, _, rightGrey := place(x + 1)
			for at := max(int(math.Ceil(left)), 0); float64(at) < right && at < len(to); at++ {
				if depth < nearest[at] {
					nearest[at] = depth
					to[at] = level(leftGrey + (rightGrey-leftGrey)*(float64(at)-left)/(right-left))
				}
			}
		}
	}
	return turned, nil
}

// relief returns the depth of each pixel of a photo, from the mesh points nearest to it. A grey of 128
// is a depth of 0, and each level is perLevel pixels.
func relief(f Face, perLevel float64) (codecs.Plane, error) {
	cell := 8 * perLevel
	coarse := codecs.NewPlane(int(float64(f.Photo.Width)/cell)+1, int(float64(f.Photo.Height)/cell)+1)
	for i := range coarse.Pix {
		x, y := cell*(float64(i%coarse.Width)+0.5), cell*(float64(i/coarse.Width)+0.5)
		var sum, weights float64
		for point := range codecs.MeshPoints {
			at := f.Mesh.Point(point)
			square := (at.X-x)*(at.X-x) + (at.Y-y)*(at.Y-y) + cell*cell
			weight := 1 / (square * square * square * square)
			sum += weight * f.Mesh.Depth(point)
			weights += weight
		}
		coarse.Pix[i] = level(128 + sum/weights/perLevel)
	}
	depths := codecs.NewPlane(f.Photo.Width, f.Photo.Height)
	return depths, imaging.Warp(depths, coarse, codecs.Scaling(1/cell, 1/cell))
}
