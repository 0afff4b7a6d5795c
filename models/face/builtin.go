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
