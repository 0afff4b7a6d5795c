package units

import (
	"context"
	"hash/crc32"
	"math"
	"slices"

	"mien/codecs"
	"mien/models/face"
	"mien/models/follower"
	"mien/models/imaging"
)

// Example is a photo with the landmarks that the pipeline would align it by, and the answer to give for it.
type Example struct {
	Photo     codecs.Plane
	landmarks codecs.Floats
	// target has the share of a full action for each of face.UnitLogits.
	target []float32
	// weight says how often to draw the example, up to a common factor.
	weight  float64
	neutral bool
	// HeldBack is set for a twelfth of the people.
	HeldBack bool
}

// Examples labels some photos, and adds turned copies with the same labels, so that no unit goes by pose.
// The resting faces have no action at all. A photo is left out if the follower disagrees with its mesh.
func Examples(ctx context.Context, fitter *face.Follower, photos []Photo, resting []follower.Face) ([]Example, error) {
	const turnOneIn, holdOneIn, restingWeight = 3, 12, 12
	shares, err := targets(photos)
	if err != nil {
		return nil, err
	}
	m := &maker{fitter: fitter}
	weights := rarity(photos, shares)
	for i, photo := range photos {
		example := Example{target: shares[i], weight: weights[i], neutral: photo.votes.neutral()}
		example.HeldBack = crc32.ChecksumIEEE([]byte(photo.subject))%holdOneIn == 0
		if err := m.add(ctx, example, photo.Face, i%turnOneIn == 0); err != nil {
			return nil, err
		}
	}
	for _, f := range resting {
		example := Example{target: make([]float32, len(face.UnitLogits)), weight: restingWeight, neutral: true}
		if err := m.add(ctx, example, f, false); err != nil {
			return nil, err
		}
	}
	return m.examples, nil
}

// rarity weighs each photo: rare expressions count more, and so do shut eyes and full lips on a calm face.
func rarity(photos []Photo, targets [][]float32) []float64 {
	const balance, shutEyes, fullLips = 0.3, 8, 2
	var totals votes
	for _, photo := range photos {
		for i, share := range photo.votes {
			totals[i] += share
		}
	}
	weights := make([]float64, len(photos))
	for i, photo := range photos {
		for expression, share := range photo.votes {
			weights[i] += share * math.Pow(slices.Max(totals[:])/max(totals[expression], 1), balance)
		}
		shut := float64(targets[i][slices.Index(face.UnitLogits, codecs.AU45)])
		full := measure(photo.Mesh).fullLips()
		weights[i] *= 1 + shut*shut + photo.votes[0]*(shutEyes*shut*shut+fullLips*full*full)
	}
	return weights
}

// maker collects the examples that the follower fits.
type maker struct {
	fitter   *face.Follower
	examples []Example
}

func (m *maker) add(ctx context.Context, example Example, f follower.Face, turn bool) error {
	// agree is the largest distance between the two meshes, as a share of their region's side.
	const agree = 0.025
	if err := ctx.Err(); err != nil {
		return err
	}
	region := face.Fit{Mesh: f.Mesh}.Region()
	sight, err := m.fitter.Fit(imaging.PictureOf(f.Photo), region)
	if err != nil || !clearly(sight) || follower.Distance(sight.Mesh.Floats, f.Mesh.Floats) > agree*region.Side {
		return err
	}
	example.Photo = f.Photo
	example.landmarks = face.Landmarks(sight.Mesh)
	m.examples = append(m.examples, example)
	if !turn {
		return nil
	}

	example.Photo, err = follower.Face{Photo: f.Photo, Mesh: sight.Mesh}.Turned(uint64(len(m.examples)))
	for step := 0; step < 2 && err == nil; step++ {
		sight, err = m.fitter.Fit(imaging.PictureOf(example.Photo), sight.Region())
	}
	if err == nil && clearly(sight) {
		example.landmarks = face.Landmarks(sight.Mesh)
		m.examples = append(m.examples, example)
	}
	return err
}

// clearly reports whether the follower fits a face, and sees its eyes and its mouth.
func clearly(s face.Sight) bool { return min(s.Score, s.Eyes, s.Mouth) >= face.Seen }
