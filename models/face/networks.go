// Package face finds faces with Google's BlazeFace, and fits a mesh to them with our own follower. Google's
// face mesh is the follower's teacher.
package face

import (
	"embed"
	"fmt"
	"math"
	"sync"

	"mien/models/imaging"
	"mien/models/inference"
)

// Models names the networks, for the metadata of results.
const Models = "BlazeFace full range, Mien's follower, MediaPipe iris"

//go:embed weights
var weights embed.FS

// scratch is the memory of one run of a network.
type scratch struct {
	cropper imaging.Cropper
	input   [1]inference.Tensor
	outputs [2]inference.Tensor
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Networks holds the detector, Google's mesh and the follower. It is safe for concurrent use.
type Networks struct {
	*Detector
	mesh     *inference.Session
	follower *Follower
}

// Open loads the networks.
func Open(device inference.Device) (n *Networks, err error) {
	n = new(Networks)
	if n.Detector, err = OpenDetector(device); err != nil {
		return nil, err
	}
	if n.mesh, err = open("mesh", device, "points", "logit"); err != nil {
		n.Detector.Close()
		return nil, err
	}
	if n.follower, err = OpenFollower(device); err != nil {
		n.Detector.Close()
		n.mesh.Close()
		return nil, err
	}
	return n, nil
}

func open(name string, device inference.Device, outputs ...string) (*inference.Session, error) {
	file, err := weights.ReadFile("weights/" + name + ".onnx")
	if err != nil {
		return nil, fmt.Errorf("this binary lacks the face %s; build it with make build", name)
	}
	return inference.Open(file, device, []string{"image"}, outputs)
}

// Close frees the networks.
func (n *Networks) Close() {
	n.Detector.Close()
	n.mesh.Close()
	n.follower.Close()
}

func sigmoid(logit float32) float32 { return float32(1 / (1 + math.Exp(-float64(logit)))) }
