package detect

import (
	"mien/codecs"
	"mien/models/face"
	"mien/models/inference"
)

// Networks spot, find, fit and sign faces. face.Spotter, face.Detector, face.Follower and face.Signer have the contracts.
type Networks interface {
	Spot(p *codecs.Picture, v face.View, least float32) ([]face.Detection, error)
	Detect(p *codecs.Picture, v face.View) ([]face.Detection, error)
	Fit(p *codecs.Picture, r face.Region) (face.Sight, error)
	Sign(p *codecs.Picture, mesh codecs.Mesh) (face.Signature, error)
	Close()
}

// loaded has the built-in networks.
type loaded struct {
	*face.Spotter
	*face.Detector
	*face.Follower
	*face.Signer
	closers []func()
}

func load(device inference.Device) (_ *loaded, err error) {
	l := new(loaded)
	defer func() {
		if err != nil {
			l.Close()
		}
	}()
	if l.Spotter, err = face.OpenSpotter(device); err != nil {
		return nil, err
	}
	l.closers = append(l.closers, l.Spotter.Close)
	if l.Detector, err = face.OpenDetector(device); err != nil {
		return nil, err
	}
	l.closers = append(l.closers, l.Detector.Close)
	if l.Follower, err = face.OpenFollower(device); err != nil {
		return nil, err
	}
	l.closers = append(l.closers, l.Follower.Close)
	if l.Signer, err = face.OpenSigner(device); err != nil {
		return nil, err
	}
	l.closers = append(l.closers, l.Signer.Close)
	return l, nil
}

func (l *loaded) Close() {
	for _, closer := range l.closers {
		closer()
	}
}
