package face

import (
	"sync"

	"mien/codecs"
	"mien/models/descriptor"
	"mien/models/imaging"
	"mien/models/inference"
)

// The follower's file, as package follower makes it. Its input is a grey crop of FollowerSize pixels,
// as descriptor.Image gives it. Its output has x, y and depth of each mesh point, in pixels of the crop,
// and then three logits.
const (
	FollowerSize   = 64
	FollowerInput  = "image"
	FollowerOutput = "answer"

	FitLogit       = 3 * codecs.MeshPoints
	EyesLogit      = FitLogit + 1
	MouthLogit     = FitLogit + 2
	FollowerValues = FitLogit + 3

	// followerMargin is the side of the follower's crop over that of the face.
	followerMargin = 1.15
)

// FollowerView maps a point of the follower's crop, which is the middle of the region, to the frame.
func (r Region) FollowerView() codecs.Affine {
	r.Side *= followerMargin / margin
	return r.View(FollowerSize).ToFrame
}

// Follower is our own small network, which fits the mesh to a face whose region is roughly known: from
// the frame before, or from the detector. It is safe for concurrent use.
type Follower struct {
	session *inference.Session
	scratch sync.Pool
}

// followerScratch is the memory of one run of the follower.
type followerScratch struct {
	crop          codecs.Plane
	input, output [1]inference.Tensor
}

func newFollowerScratch() any {
	s := &followerScratch{crop: codecs.NewPlane(FollowerSize, FollowerSize)}
	s.input[0].Resize(1, 1, FollowerSize, FollowerSize)
	s.output[0].Resize(1, FollowerValues, 1, 1)
	return s
}

// NewFollower loads a file from mien train follower.
func NewFollower(file []byte, device inference.Device) (*Follower, error) {
	session, err := inference.Open(file, device, []string{FollowerInput}, []string{FollowerOutput})
	if err != nil {
		return nil, err
	}
	return &Follower{session: session, scratch: sync.Pool{New: newFollowerScratch}}, nil
}

// Close frees the network.
func (f *Follower) Close() { f.session.Close() }

// Seen is the probability from which the eyes or the mouth count as seen.
const Seen = 0.5

// Sight is the follower's answer for a region.
type Sight struct {
	// Score is low unless the face is upright in the region, within about 45°.
	Fit
	// Eyes and Mouth are the probabilities that both eyes, and that the mouth, can be seen: that they
	// are in the picture, and that no third of them is covered. Shut eyes count as seen. They mean
	// nothing where Score is low.
	Eyes, Mouth float32
}

// Fit fits the mesh to the face that fills a region, which is framed as for Networks.Fit. It reads
// only the picture's luma. The caller owns the mesh.
func (f *Follower) Fit(p *codecs.Picture, r Region) (Sight, error) {
	s := f.scratch.Get().(*followerScratch)
	defer f.scratch.Put(s)
	toFrame := r.FollowerView()
	if err := imaging.Warp(s.crop, p.Y, toFrame.Then(p.ToStored)); err != nil {
		return Sight{}, err
	}
	imaging.ToFullRange(s.crop, p.Colour)
	if err := descriptor.Image(s.crop, s.input[0].Data); err != nil {
		return Sight{}, err
	}
	if err := f.session.Run(s.input[:], s.output[:]); err != nil {
		return Sight{}, err
	}
	answer := s.output[0].Data
	return Sight{
		Fit:   Fit{Score: sigmoid(answer[FitLogit]), Mesh: Moved(codecs.Mesh{Floats: answer}, toFrame)},
		Eyes:  sigmoid(answer[EyesLogit]),
		Mouth: sigmoid(answer[MouthLogit]),
	}, nil
}

// Patch cuts the region out in grey, at size×size pixels.
func (r Region) Patch(p *codecs.Picture, size int) (*codecs.Patch, error) {
	toFrame := r.View(size).ToFrame
	grey, err := imaging.Grey(p, toFrame, size, size)
	return &codecs.Patch{Grey: grey, ToFrame: toFrame}, err
}
