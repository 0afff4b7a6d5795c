package imaging

import (
	"image"
	"runtime"
	"sync"

	"gocv.io/x/gocv"

	"mien/codecs"
)

// Workers run side by side, so OpenCV's own threads would only get in their way.
var oneThread = sync.OnceFunc(func() { gocv.SetNumThreads(0) })

// Matrix is an OpenCV matrix over the pixels of a plane. The garbage collector cannot see OpenCV's
// pointer to the pixels, so they are pinned until Close.
type Matrix struct {
	gocv.Mat
	pixels runtime.Pinner
}

// Close frees the matrix, and lets go of the pixels.
func (m *Matrix) Close() {
	m.Mat.Close()
	m.pixels.Unpin()
}

// View returns a matrix that shares the pixels of p. The caller closes it.
func View(p codecs.Plane) (*Matrix, error) { return view(p, image.Rect(0, 0, p.Width, p.Height)) }

func view(p codecs.Plane, part image.Rectangle) (*Matrix, error) {
	oneThread()
	whole, err := gocv.NewMatFromBytes(p.Height, p.Stride, gocv.MatTypeCV8U, p.Pix)
	if err != nil {
		return nil, err
	}
	defer whole.Close()
	m := &Matrix{Mat: whole.Region(part)}
	m.pixels.Pin(&p.Pix[0])
	return m, nil
}
