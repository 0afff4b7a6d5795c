package signature

import (
	"fmt"
	"slices"

	"mien/codecs"
	"mien/models/face"
	"mien/models/follower"
	"mien/models/imaging"
)

// NewPortrait fits the follower to a photo that a face fills, and to the turned copies that a seed picks.
// It returns nil if no mesh fits the photo.
func NewPortrait(fitter *face.Follower, photo codecs.Plane, seed uint64) (Portrait, error) {
	const copies = 2
	original, err := fit(fitter, photo)
	if original == nil {
		return nil, err
	}
	portrait := Portrait{*original}
	for i := range uint64(copies) {
		turned, err := original.Turned(seed*copies + i)
		if err != nil {
			return nil, err
		}
		view, err := fit(fitter, turned)
		if err != nil {
			return nil, err
		} else if view != nil {
			portrait = append(portrait, *view)
		}
	}
	return portrait, nil
}

func fit(fitter *face.Follower, photo codecs.Plane) (*follower.Face, error) {
	const passes, sure = 3, 0.7
	width, height := float64(photo.Width), float64(photo.Height)
	region := face.Region{Centre: codecs.Point{X: width / 2, Y: 0.55 * height}, Side: 1.3 * max(width, height)}
	var sight face.Sight
	for range passes {
		var err error
		if sight, err = fitter.Fit(imaging.PictureOf(photo), region); err != nil {
			return nil, err
		}
		region = sight.Region()
	}
	if sight.Score < sure {
		return nil, nil
	}
	return &follower.Face{Photo: photo, Mesh: sight.Mesh}, nil
}

// Examine says how well a network tells apart some subjects that it was not taught: by the share of the pairs
// of one subject's photos that it finds, where it takes 1% of the pairs of strangers for one person.
func Examine(signer *face.Signer, subjects []Subject) (string, error) {
	const most = 6 // photos of a subject, so that the famous do not decide
	var signatures []face.Signature
	var same, strangers []float64
	for _, subject := range subjects {
		first := len(signatures)
		for _, portrait := range subject[:min(len(subject), most)] {
			signature, err := signer.Sign(imaging.PictureOf(portrait[0].Photo), portrait[0].Mesh)
			if err != nil {
				return "", err
			}
			for i := range signatures {
				if similarity := signature.Similarity(&signatures[i]); i >= first {
					same = append(same, similarity)
				} else {
					strangers = append(strangers, similarity)
				}
			}
			signatures = append(signatures, signature)
		}
	}
	if len(same) == 0 || len(strangers) == 0 {
		return "too few subjects are held back to score it", nil
	}
	slices.Sort(same)
	slices.Sort(strangers)
	threshold := strangers[len(strangers)*99/100]
	missed, _ := slices.BinarySearch(same, threshold)
	found := 100 * float64(len(same)-missed) / float64(len(same))
	return fmt.Sprintf("finds %.1f%% of %d pairs at %.2f, which 1%% of strangers reach", found, len(same), threshold), nil
}
