package detect

import (
	"image"
	"math"
	"slices"

	"mien/codecs"
	"mien/models/face"
)

const (
	// searchEvery is the seconds between searches of the parts of the frame that have changed.
	searchEvery = 0.45
	// wholeEvery is the seconds between searches of the whole frame, for a still face that was missed.
	wholeEvery = 20 * searchEvery
)

// scout does the part of the stage that needs no tracks: it finds cuts, and searches for faces. So it can
// work on a stream's later frames while the tracker works on earlier ones.
type scout struct {
	networks Networks
	filter   Filter
	scene    scene
	// searched has each cell of the picture as it was when it was last searched.
	searched thumbnail
	// last and lastWhole are the pts of the last search, and of the last that took in the whole frame.
	last, lastWhole float64
}

// lead is what a scout found out about a frame.
type lead struct {
	frame  *codecs.Frame
	scene  scene
	change change
	// searched has the parts of the frame in which found has every face. It is empty between searches.
	searched []codecs.Box
	found    []face.Detection
	err      error
}

// process returns a lead for each of the frames that has a picture.
func (s *scout) process(frames []*codecs.Frame) (leads []lead) {
	for _, f := range frames {
		if f.Picture == nil {
			continue
		}
		next := lead{frame: f, change: s.scene.advance(f)}
		next.scene = s.scene
		if next.change != gradual || f.PTS-s.last >= searchEvery {
			s.last = f.PTS
			next.searched = s.chooseParts(f, next.change)
		}
		if len(next.searched) > 0 {
			next.found, next.err = search(s.networks, f, next.searched, s.filter.Smallest(f))
		}
		leads = append(leads, next)
	}
	return leads
}

// chooseParts returns the parts of a frame to search. A face cannot appear where the picture
// stays as it was.
func (s *scout) chooseParts(f *codecs.Frame, change change) (parts []codecs.Box) {
	cell := float64(max(f.Width, f.Height)) / cells
	smallest := s.filter.Smallest(f)
	// The detector needs to see the head around a face.
	changed := s.changedParts(int(math.Ceil(smallest / cell)))
	tooSmall := smallest < cell/2 // Such a face may not show in the thumbnail.
	if change != gradual || tooSmall || f.PTS-s.lastWhole >= wholeEvery || slices.Contains(changed, grid) {
		s.searched = *s.scene.now
		s.lastWhole = f.PTS
		return []codecs.Box{whole(f)}
	}
	for _, part := range changed {
		inCells := codecs.Box{X: float64(part.Min.X), Y: float64(part.Min.Y), W: float64(part.Dx()), H: float64(part.Dy())}
		parts = append(parts, toCells(f.Picture).Inverse().Cover(inCells))
	}
	return parts
}

// changedParts returns rectangles that do not overlap, around the cells that differ from when they were
// last searched, and notes those cells as searched. Each has a margin of so many cells.
func (s *scout) changedParts(margin int) (parts []image.Rectangle) {
	const slight = visible / 2 // A dim face against a dim wall must count too.
	for y := range cells {
		for x := range cells {
			if math.Abs(float64(s.scene.now[y][x]-s.searched[y][x])) >= slight {
				s.searched[y][x] = s.scene.now[y][x]
				parts = unite(parts, image.Rect(x, y, x+1, y+1).Inset(-margin).Intersect(grid))
			}
		}
	}
	return parts
}

// unite adds a rectangle to others, and joins it with all that it overlaps.
func unite(parts []image.Rectangle, added image.Rectangle) []image.Rectangle {
	for {
		i := slices.IndexFunc(parts, added.Overlaps)
		if i < 0 {
			return append(parts, added)
		}
		added = added.Union(parts[i])
		parts = slices.Delete(parts, i, i+1)
	}
}
