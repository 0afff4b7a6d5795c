package codecs

// Plane is an 8-bit image with one channel. Pix holds Height rows of Stride bytes.
type Plane struct {
	Pix    []byte `cbor:"1,keyasint"`
	Width  int    `cbor:"2,keyasint"`
	Height int    `cbor:"3,keyasint"`
	Stride int    `cbor:"4,keyasint"`
}

// NewPlane returns a black plane with no gap between its rows.
func NewPlane(width, height int) Plane {
	return Plane{Pix: make([]byte, width*height), Width: width, Height: height, Stride: width}
}

// Row returns the pixels of row y.
func (p Plane) Row(y int) []byte { return p.Pix[y*p.Stride:][:p.Width] }

// Picture is a decoded frame as the decoder left it: in YUV, and not yet turned upright. Only the
// parts that are cropped from it are ever converted.
type Picture struct {
	Y, U, V Plane
	// ChromaX and ChromaY are the luma pixels that one chroma sample covers.
	ChromaX, ChromaY int
	// ToStored maps a point of the upright frame to the Y plane.
	ToStored Affine
	Colour   Colour
	// Release gives the planes back to the decoder. The last reader calls it, once.
	Release func()
}

// OnRelease has Release also call done.
func (p *Picture) OnRelease(done func()) {
	release := p.Release
	p.Release = func() {
		release()
		done()
	}
}

// Bytes returns the memory that the planes hold.
func (p *Picture) Bytes() int { return len(p.Y.Pix) + len(p.U.Pix) + len(p.V.Pix) }

// Colour says how YUV values turn into RGB.
type Colour struct {
	// Kr and Kb are the shares of red and blue in luma.
	Kr, Kb float32
	// FullRange is set where luma runs from 0 to 255, not from 16 to 235.
	FullRange bool
}
