package face

import (
	_ "embed"

	"mien/models/inference"
)

// followerFile is made by models/remake.sh.
//
//go:embed follower.onnx
var followerFile []byte

// OpenFollower loads the built-in follower.
func OpenFollower(device inference.Device) (*Follower, error) {
	return NewFollower(followerFile, device)
}

// spotterFile is made by models/remake.sh.
//
//go:embed spotter.onnx
var spotterFile []byte

// OpenSpotter loads the built-in spotter.
func OpenSpotter(device inference.Device) (*Spotter, error) { return NewSpotter(spotterFile, device) }
