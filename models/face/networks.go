// Package face finds faces and fits a mesh to them, with Google's BlazeFace and face mesh.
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
const Models = "BlazeFace full range, MediaPipe face mesh and iris"

//go:embed weights
var weights embed.FS

// Networks holds the detector and the mesh. It is safe for concurrent use.
type Networks struct {
	detector, mesh *inference.Session
	scratch        sync.Pool
}

// scratch is the memory of one run of a network.
type scratch struct {
	cropper imaging.Cropper
	input   [1]inference.Tensor
	outputs [2]inference.Tensor
}

// Open loads the networks.
func Open(device inference.Device) (n *Networks, err error) {
	n = &Networks{scratch: sync.Pool{New: func() any { return new(scratch) }}}
	if n.detector, err = open("detector", device, "boxes", "logits"); err != nil {
		return nil, err
	}
	if n.mesh, err = open("mesh", device, "points", "logit"); err != nil {
		n.detector.Close()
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
	n.detector.Close()
	n.mesh.Close()
}

func sigmoid(logit float32) float32 { return float32(1 / (1 + math.Exp(-float64(logit)))) }
