package face

import "mien/codecs"

// landmarks lists the mesh point that stands for each of the common 68 landmarks (the iBUG 300-W
// order). Every part starts on the image's left.
var landmarks = [codecs.LandmarkPoints]int{
	127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356, // jaw
	70, 63, 105, 66, 107, 336, 296, 334, 293, 300, // brows
	168, 197, 5, 4, 75, 97, 2, 326, 305, // nose
	33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380, // eyes
	61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, // outer lips
	78, 82, 13, 312, 308, 317, 14, 87, // inner lips
}

// LandmarkIndices returns the mesh point of each landmark. The caller must not change them.
func LandmarkIndices() []int { return landmarks[:] }

// Landmarks returns x0, y0, x1, … of the 68 landmarks.
func Landmarks(mesh codecs.Mesh) codecs.Floats {
	values := make(codecs.Floats, 0, 2*len(landmarks))
	for _, i := range landmarks {
		values = append(values, mesh.Floats[3*i], mesh.Floats[3*i+1])
	}
	return values
}
