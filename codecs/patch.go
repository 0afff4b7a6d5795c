package codecs

// Patch is a grey view of a face.
type Patch struct {
	Grey Plane `cbor:"1,keyasint"`
	// ToFrame maps a point of the patch to the upright frame.
	ToFrame Affine `cbor:"2,keyasint"`
	// Crop is set on the aligned face for an imported model, and has the pixels that it reads. That patch
	// goes on to infer, in place of Inputs.
	Crop []byte `cbor:"3,keyasint,omitempty"`
}

// whole reports whether a patch that came off the wire has all the pixels that it claims.
func (p *Patch) whole() bool {
	g := p.Grey
	return g.Width > 0 && g.Stride == g.Width && g.Height > 0 && g.Height == len(g.Pix)/g.Width
}
