package codecs

import (
	"errors"
	"unsafe"
)

// Face is a face in a frame. Where the mesh does not fit, it has only a track, a person, a box, a
// score and a quality of 0.
type Face struct {
	// Track counts from 1 in its low 32 bits. A camera's has the epoch in the high ones.
	Track int64 `cbor:"1,keyasint"`
	// Person is the id of the first track that is known, by this frame, to show the same face. So it is Track
	// until the face is recognised, and changes once at most within a track. Journals of format 1 lack it.
	Person int64 `cbor:"21,keyasint,omitempty"`
	// Box is clamped to the frame.
	Box   Box     `cbor:"2,keyasint"`
	Score float32 `cbor:"3,keyasint"`

	// Mesh goes from detect to landmarks. So do the Surroundings if gaze is wanted, and the Regions
	// if action units are.
	Mesh         Mesh   `cbor:"4,keyasint,omitzero"`
	Surroundings *Patch `cbor:"18,keyasint,omitempty"`
	Regions      *Patch `cbor:"23,keyasint,omitempty"`
	// Patch is the aligned face. It goes from detect to describe, and Inputs from there to infer.
	Patch  *Patch `cbor:"5,keyasint,omitempty"`
	Inputs Floats `cbor:"6,keyasint,omitzero"`
	// Eyes and Mouth are the probabilities that they can be seen. They go from detect to describe.
	Eyes  float32 `cbor:"19,keyasint,omitempty"`
	Mouth float32 `cbor:"20,keyasint,omitempty"`

	Landmarks Floats `cbor:"7,keyasint,omitzero"`
	Pose      *Pose  `cbor:"8,keyasint,omitempty"`
	// Probabilities follow the model's labels.
	Probabilities Floats `cbor:"9,keyasint,omitzero"`
	// Affect is valence and arousal, if the model gives its own.
	Affect Floats `cbor:"24,keyasint,omitzero"`
	// Descriptors has those that the user asked for, by kind.
	Descriptors map[string]Floats `cbor:"10,keyasint,omitempty"`
	// Units follows the list of that name. Position is x, y and z, and Gaze yaw and pitch.
	Units    Floats  `cbor:"11,keyasint,omitzero"`
	Position Floats  `cbor:"12,keyasint,omitzero"`
	Gaze     Floats  `cbor:"13,keyasint,omitzero"`
	Quality  float32 `cbor:"14,keyasint,omitempty"`
	Occluded *bool   `cbor:"15,keyasint,omitempty"`
	Static   bool    `cbor:"16,keyasint,omitempty"`
	Speaking *bool   `cbor:"22,keyasint,omitempty"`
	// Zones names the source's areas that the face is in, in order.
	Zones []string `cbor:"30,keyasint,omitempty"`
	// Smooth is the index of the smoothed expression's label.
	Smooth *int `cbor:"17,keyasint,omitempty"`
}

// GoodQuality is the quality from which a face is usable.
const GoodQuality = 0.4

// Usable reports whether the face's reading can be relied on. Only such faces count in any sum.
func (f *Face) Usable() bool { return f.Quality >= GoodQuality && f.Probabilities != nil }

// Covered reports whether the face is known to be occluded.
func (f *Face) Covered() bool { return f.Occluded != nil && *f.Occluded }

// Mesh holds x, y and depth of each of MeshPoints points, in pixels of the upright frame. Depth
// grows away from the camera.
type Mesh struct{ Floats }

// Point returns the place of point i in the image.
func (m Mesh) Point(i int) Point { return Point{float64(m.Floats[3*i]), float64(m.Floats[3*i+1])} }

// Depth returns the depth of point i.
func (m Mesh) Depth(i int) float64 { return float64(m.Floats[3*i+2]) }

// Pose is the direction of a head, in degrees. Yaw is positive with the nose toward the image's
// left, Pitch looking up, and Roll clockwise in the image.
type Pose struct {
	_                struct{} `cbor:",toarray"`
	Yaw, Pitch, Roll float32
}

// Floats is encoded as one string of bytes, little-endian like every machine that Mien runs on.
type Floats []float32

// Top returns the index of the largest value.
func (f Floats) Top() (top int) {
	for i, v := range f {
		if v > f[top] {
			top = i
		}
	}
	return top
}

func (f Floats) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(f))), 4*len(f))
}

// MarshalBinary returns the values' own memory.
func (f Floats) MarshalBinary() ([]byte, error) { return f.bytes(), nil }

// UnmarshalBinary copies the values.
func (f *Floats) UnmarshalBinary(data []byte) error {
	if len(data)%4 != 0 {
		return errors.New("a list of floats is cut off")
	}
	*f = make(Floats, len(data)/4)
	copy(f.bytes(), data)
	return nil
}
