package codecs

// Scene is one frame as detect saw it, for an operator who asks why a camera gives no faces. It goes to the
// dashboard or into a snapshot, and never to a sink.
type Scene struct {
	// Width and Height are those of the upright frame.
	Width  int `json:"width"`
	Height int `json:"height"`
	// Smallest is the side of the smallest face that is searched for, in pixels.
	Smallest float64    `json:"smallest"`
	Zones    Outlines   `json:"zones"`
	Faces    []SeenFace `json:"faces"`
	// Picture is a small JPEG of the frame, if one was asked for and is allowed.
	Picture []byte `json:"picture,omitempty"`
	// Failure says why some faces, or the picture, may be missing.
	Failure string `json:"failure,omitempty"`
}

// Outlines are a source's zones: polygons whose corners are shares of the frame's width and height.
type Outlines struct {
	Watch  [][]Point          `json:"watch"`
	Ignore [][]Point          `json:"ignore"`
	Areas  map[string][]Point `json:"areas"`
}

// Rejection is why a face does not count.
type Rejection string

// A face that is rejected for its size or its zone has no row. One of low quality has a row, but counts in no sum.
const (
	ForSize    Rejection = "size"
	ForZone    Rejection = "zone"
	ForQuality Rejection = "quality"
)

// SeenFace is a face of a Scene.
type SeenFace struct {
	Box Box `json:"box"`
	// Rejected is empty for a usable face.
	Rejected Rejection `json:"rejected,omitempty"`
	// Track, Quality, Covered and Pose are as in the face's row, if it has one. Pose is nil where the mesh does not fit.
	Track   int64   `json:"-" cbor:"track"`
	Quality float32 `json:"quality"`
	Covered bool    `json:"covered,omitempty"`
	Pose    *Pose   `json:"pose,omitempty"`
	// Expression and Static come from the later stages, where the dashboard has their results.
	Expression string `json:"expression,omitempty"`
	Static     bool   `json:"static,omitempty"`
}
