package follower

import (
	"math"

	"mien/codecs"
	"mien/models/face"
	"mien/models/imaging"
)

// Face is a clean photo, with the mesh of the face in it.
type Face struct {
	Photo codecs.Plane
	Mesh  codecs.Mesh
	// Review is what was found by looking at the photo. Most have none, and count as uncovered.
	Review *Review
}

// Label returns the mesh of the clearest face in a photo: the mean of Google's fits to the photo and to
// its mirror image. The mesh is empty if there is no face, or if the two fits differ.
func Label(networks *face.Networks, photo codecs.Plane) (codecs.Mesh, error) {
	const (
		searchSize, searchMargin = 128, 1.6
		sure                     = 0.9
		// agree is the largest distance between the two fits, as a share of their region's side.
		agree = 0.02
	)
	width, height := float64(photo.Width), float64(photo.Height)
	picture := imaging.PictureOf(photo)
	whole := face.Region{Centre: codecs.Point{X: width / 2, Y: height / 2}, Side: searchMargin * max(width, height)}
	found, err := networks.Detect(picture, whole.View(searchSize))
	if len(found) == 0 {
		return codecs.Mesh{}, err
	}
	rough, err := networks.Fit(picture, found[0].Region())
	if err != nil {
		return codecs.Mesh{}, err
	}
	direct, err := networks.Fit(picture, rough.Region())
	if err != nil || direct.Score < sure {
		return codecs.Mesh{}, err
	}

	mirror := codecs.Scaling(-1, 1).Then(codecs.Shift(width, 0))
	picture.ToStored = mirror
	region := face.Fit{Mesh: face.Moved(direct.Mesh, mirror)}.Region()
	mirrored, err := networks.Fit(picture, region)
	if err != nil || mirrored.Score < sure {
		return codecs.Mesh{}, err
	}
	mesh := face.Moved(mirrored.Mesh, mirror)
	if Distance(mesh.Floats, direct.Mesh.Floats) > agree*region.Side {
		return codecs.Mesh{}, nil
	}
	for i, v := range direct.Mesh.Floats {
		mesh.Floats[i] = (mesh.Floats[i] + v) / 2
	}
	return mesh, nil
}

// shares returns how often to draw each face, up to a common factor. Sharp photos count more, and so do
// rare poses, shut eyes, open mouths and reviewed photos.
func shares(faces []Face) []float64 {
	const sharper, aside, balance, most = 2.5, 1.5, 0.4, 30
	type kind struct{ trait, first, second int }
	kinds := make([][]kind, len(faces))
	counts := map[kind]float64{}
	for i, f := range faces {
		pose := face.NewHead(f.Mesh).Pose()
		height := f.Mesh.Point(10).Distance(f.Mesh.Point(152))
		gap := func(upper, lower int) float64 { return f.Mesh.Point(upper).Distance(f.Mesh.Point(lower)) / height }
		kinds[i] = []kind{
			{trait: 0, first: int(math.Abs(float64(pose.Yaw)) / 15), second: int(math.Round(float64(pose.Pitch) / 15))},
			{trait: 1, first: int((gap(159, 145) + gap(386, 374)) / 0.03)},
			{trait: 2, first: min(int(gap(13, 14)/0.08), 2)},
		}
		for _, k := range kinds[i] {
			counts[k]++
		}
	}
	largest := map[int]float64{}
	for k, n := range counts {
		largest[k.trait] = max(largest[k.trait], n)
	}
	weights := make([]float64, len(faces))
	for i, f := range faces {
		rarity := 1.0
		for _, k := range kinds[i] {
			rarity = max(rarity, largest[k.trait]/counts[k])
		}
		weights[i] = min(math.Pow(rarity, balance), most)
		if math.Abs(f.yaw()) > 35 {
			weights[i] *= aside
		}
		weights[i] *= f.Review.weight()
		if f.sharp() {
			weights[i] *= sharper
		}
	}
	return weights
}
