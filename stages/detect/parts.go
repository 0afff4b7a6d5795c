package detect

import (
	"image"
	"math"
	"slices"

	"mien/codecs"
)

// catchUp returns the parts of a frame in which its thumbnail, now, differs from an older one, which it brings
// up to date. A face cannot appear where the picture stays as it was. smallest is the side of a face in pixels.
func (t *thumbnail) catchUp(now *thumbnail, f *codecs.Frame, smallest float64) (parts []codecs.Box) {
	const slight = visible / 2 // A dim face against a dim wall must count too.
	cell := longSide(f) / cells
	if smallest < cell/2 { // Such a face may not show in the thumbnail.
		return []codecs.Box{whole(f)}
	}
	margin := int(math.Ceil(smallest / cell)) // The networks need to see the head around a face.
	var changed []image.Rectangle
	for y := range cells {
		for x := range cells {
			if math.Abs(float64(now[y][x]-t[y][x])) >= slight {
				t[y][x] = now[y][x]
				changed = unite(changed, image.Rect(x, y, x+1, y+1).Inset(-margin).Intersect(grid))
			}
		}
	}
	for _, part := range changed {
		inCells := codecs.Box{X: float64(part.Min.X), Y: float64(part.Min.Y), W: float64(part.Dx()), H: float64(part.Dy())}
		parts = append(parts, toCells(f.Picture).Inverse().Cover(inCells))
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
