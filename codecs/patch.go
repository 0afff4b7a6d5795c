package codecs

// Patch is a grey view of a face.
type Patch struct {
	Grey Plane `cbor:"1,keyasint"`
	// ToFrame maps a point of the patch to the upright frame.
	ToFrame Affine `cbor:"2,keyasint"`
}
