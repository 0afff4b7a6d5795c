package spotter

import (
	"context"
	"image"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/models/face"
	"mien/models/follower"
	"mien/models/imaging"
)

// Head is a photo, with the detector's box of the face in it.
type Head struct {
	Photo codecs.Plane
	Box   codecs.Box
}

// Labeller has the detector label photos, so that the spotter learns to point at what the detector finds.
type Labeller struct {
	Detector *face.Detector
	// Follower gives the meshes by which faces are turned aside.
	Follower *face.Follower
	Threads  int
}

// Heads returns the photos in which the detector finds a face. Few photos show a profile, so it adds turned
// copies of the larger faces.
func (l Labeller) Heads(ctx context.Context, photos []codecs.Plane) ([]Head, error) {
	heads := make([][]Head, len(photos))
	var labellers errgroup.Group
	labellers.SetLimit(max(l.Threads, 1))
	for i, photo := range photos {
		labellers.Go(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			heads[i], err = l.withTurns(photo, uint64(i))
			return err
		})
	}
	err := labellers.Wait()
	return slices.Concat(heads...), err
}

// withTurns labels a photo, and a turned copy of it. A face that then looks aside is turned still further.
func (l Labeller) withTurns(photo codecs.Plane, seed uint64) (heads []Head, err error) {
	const turns, smallest, aside, fits = 2, 64, 15, 0.7 // copies, pixels, degrees and a score
	for turn := range uint64(turns + 1) {
		found, err := l.find(photo)
		if found == nil {
			return heads, err
		}
		heads = append(heads, Head{photo, found.Box})
		if turn == turns || found.Box.W < smallest {
			break
		}
		sight, err := l.Follower.Fit(imaging.PictureOf(photo), found.Region())
		if err != nil || sight.Score < fits {
			return heads, err
		}
		if turn > 0 && math.Abs(float64(face.NewHead(sight.Mesh).Pose().Yaw)) < aside {
			break
		}
		photo, err = follower.Face{Photo: photo, Mesh: sight.Mesh}.Turned(seed*turns + turn)
		if err != nil {
			return nil, err
		}
	}
	return heads, nil
}

// find returns the face in the middle of a photo, or nil. The photo gets a grey rim, since the detector misses
// many a tightly cropped face whose edge repeats.
func (l Labeller) find(photo codecs.Plane) (*face.Detection, error) {
	const size, likely = 96, 0.25
	rimmed := codecs.NewPlane(photo.Width+2, photo.Height+2)
	imaging.Fill(rimmed, image.Rect(0, 0, rimmed.Width, rimmed.Height), 128)
	for y := range photo.Height {
		copy(rimmed.Row(y + 1)[1:], photo.Row(y))
	}
	picture := imaging.PictureOf(rimmed)
	picture.ToStored = codecs.Shift(1, 1)
	bounds := boundsOf(photo)
	for _, margin := range []float64{1.9, 2.6, 1.5} {
		around := face.Region{Centre: bounds.Centre(), Side: margin * min(bounds.W, bounds.H)}
		found, err := l.Detector.Detect(picture, around.View(size))
		if err != nil {
			return nil, err
		}
		if len(found) > 0 && found[0].Score >= likely {
			return &found[0], nil
		}
	}
	return nil, nil
}

// Blank paints over the faces in a background.
func (l Labeller) Blank(background codecs.Plane) error {
	const sure, size = 0.5, 640
	bounds := boundsOf(background)
	whole := face.Region{Centre: bounds.Centre(), Side: max(bounds.W, bounds.H)}
	for _, pass := range []int{size, size / 4} {
		found, err := l.Detector.Detect(imaging.PictureOf(background), whole.View(pass))
		if err != nil {
			return err
		}
		for _, d := range found {
			if b := d.Box.Intersect(bounds); d.Score >= sure {
				imaging.Fill(background, image.Rect(int(b.X), int(b.Y), int(b.X+b.W), int(b.Y+b.H)), 128)
			}
		}
	}
	return nil
}

func boundsOf(p codecs.Plane) codecs.Box {
	return codecs.Box{W: float64(p.Width), H: float64(p.Height)}
}
