package face

import (
	_ "embed"
	"math"
	"sync"

	"gonum.org/v1/gonum/blas/blas32"

	"mien/codecs"
	"mien/models/descriptor"
	"mien/models/imaging"
	"mien/models/inference"
)

// The signature network's file, as package signature makes it. Its input is a grey crop of SignatureSize
// pixels, as descriptor.Image gives it.
const (
	SignatureSize   = 64
	SignatureInput  = "image"
	SignatureOutput = "signature"
	SignatureValues = 128
)

// Signature tells a face from others. Only its direction counts. It must never leave the process.
type Signature [SignatureValues]float32

func (s *Signature) vector() blas32.Vector { return blas32.Vector{N: len(s), Inc: 1, Data: s[:]} }

// Normalise gives the signature a length of 1.
func (s *Signature) Normalise() { blas32.Scal(float32(1/math.Sqrt(s.Similarity(s)+1e-12)), s.vector()) }

// Similarity returns the cosine between two signatures of length 1: about 0 for strangers, and 1 at most.
func (s *Signature) Similarity(other *Signature) float64 {
	return float64(blas32.Dot(s.vector(), other.vector()))
}

// HeadView maps a point of the head to the frame. The origin is between the eyes, y points to the chin, and the
// outer corners of the eyes are 1 apart when the face looks ahead. No expression moves it.
func HeadView(mesh codecs.Mesh) codecs.Affine {
	left, right := mesh.Point(leftEyeCorner), mesh.Point(rightEyeCorner)
	span := math.Hypot(left.Distance(right), mesh.Depth(leftEyeCorner)-mesh.Depth(rightEyeCorner))
	middle := left.Mid(right)
	return codecs.Scaling(span, span).Then(codecs.Rotation(slope(left, right))).Then(codecs.Shift(middle.X, middle.Y))
}

// SignatureView maps a point of the signature's crop, which runs from the hairline to the chin, to the frame.
func SignatureView(mesh codecs.Mesh) codecs.Affine {
	const side, top = 2.1, -0.85
	zoom := side / SignatureSize
	return codecs.Scaling(zoom, zoom).Then(codecs.Shift(-side/2, top)).Then(HeadView(mesh))
}

// Signer runs the signature network. It is safe for concurrent use.
type Signer struct {
	session *inference.Session
	scratch sync.Pool
}

// signerScratch is the memory of one run of the signature network.
type signerScratch struct {
	crop          codecs.Plane
	input, output [1]inference.Tensor
}

func newSignerScratch() any {
	s := &signerScratch{crop: codecs.NewPlane(SignatureSize, SignatureSize)}
	s.input[0].Resize(1, 1, SignatureSize, SignatureSize)
	s.output[0].Resize(1, SignatureValues, 1, 1)
	return s
}

// NewSigner loads a file from mien train signature.
func NewSigner(file []byte, device inference.Device) (*Signer, error) {
	session, err := inference.Open(file, device, []string{SignatureInput}, []string{SignatureOutput})
	if err != nil {
		return nil, err
	}
	return &Signer{session: session, scratch: sync.Pool{New: newSignerScratch}}, nil
}

// signatureFile is made by models/remake.sh.
//
//go:embed signature.onnx
var signatureFile []byte

// OpenSigner loads the built-in signature network.
func OpenSigner(device inference.Device) (*Signer, error) { return NewSigner(signatureFile, device) }

// Close frees the network.
func (n *Signer) Close() { n.session.Close() }

// Sign returns the signature, of length 1, of the face that a mesh fits. It reads only the picture's luma.
func (n *Signer) Sign(p *codecs.Picture, mesh codecs.Mesh) (signature Signature, err error) {
	s := n.scratch.Get().(*signerScratch)
	defer n.scratch.Put(s)
	if err := imaging.Warp(s.crop, p.Y, SignatureView(mesh).Then(p.ToStored)); err != nil {
		return signature, err
	}
	imaging.ToFullRange(s.crop, p.Colour)
	if err := descriptor.Image(s.crop, s.input[0].Data); err != nil {
		return signature, err
	}
	if err := n.session.Run(s.input[:], s.output[:]); err != nil {
		return signature, err
	}
	copy(signature[:], s.output[0].Data)
	signature.Normalise()
	return signature, nil
}
