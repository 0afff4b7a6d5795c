// Package descriptor turns an aligned grey face into the tensors that models read. The trainer and
// the describe stage both call it, so a model sees the same values in training and in service.
package descriptor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mien/codecs"
	"mien/models/nn"
)

// Descriptor computes one kind of tensor, for faces of one size. It is safe for concurrent use.
type Descriptor struct {
	// Name is the kind, and for a histogram may end in :CELL, the side of its cells in pixels.
	Name  string
	Shape nn.Shape
	// Compute fills out, channel by channel and row by row.
	Compute func(face codecs.Plane, out []float32) error
}

type kind struct {
	name string
	// cell is the default side of a histogram's cells, and 0 for a map.
	cell    int
	shape   func(size, cell int) nn.Shape
	compute func(face codecs.Plane, cell int, out []float32) error
}

var kinds = []kind{
	asMap("image", 1, 1, Image),
	asMap("light", 1, 1, Light),
	asMap("canny", 1, 1, Canny),
	asMap("gabor", gaborFilters, gaborStride, GaborSurface),
	asMap("rarity", rarityMaps, 1, Rarity),
	{"lbp", 8, func(size, cell int) nn.Shape { return vector(square(size/cell) * lbpBins) }, LBP},
	{"hog", 6, func(size, cell int) nn.Shape { return vector(square(size/cell-1) * HOGBlock) }, HOG},
	{"rarity_histogram", 16, func(size, cell int) nn.Shape { return vector(square(size/cell) * rarityMaps * 256) }, RarityHistogram},
}

func asMap(name string, channels, stride int, compute func(codecs.Plane, []float32) error) kind {
	return kind{
		name:    name,
		shape:   func(size, _ int) nn.Shape { return nn.Shape{C: channels, H: size / stride, W: size / stride} },
		compute: func(face codecs.Plane, _ int, out []float32) error { return compute(face, out) },
	}
}

func vector(n int) nn.Shape { return nn.Shape{C: n, H: 1, W: 1} }
func square(n int) int      { return n * n }

// Kinds lists the kinds of descriptor.
func Kinds() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

// Kind returns a descriptor's name without its cell size.
func Kind(name string) string {
	kind, _, _ := strings.Cut(name, ":")
	return kind
}

// New returns the descriptor with this name, for faces of size×size pixels.
func New(name string, size int) (Descriptor, error) {
	i := slices.Index(Kinds(), Kind(name))
	if i < 0 {
		return Descriptor{}, fmt.Errorf("no descriptor is named %q; there are %s", name, strings.Join(Kinds(), ", "))
	}
	k := kinds[i]
	if text, given := strings.CutPrefix(name, k.name+":"); given {
		if k.cell == 0 {
			return Descriptor{}, fmt.Errorf("the descriptor %s has no cells", k.name)
		}
		k.cell, _ = strconv.Atoi(text)
		if k.cell < 2 {
			return Descriptor{}, fmt.Errorf("the cells of %s must be a whole number of pixels, 2 or more", name)
		}
	}
	if 2*k.cell > size {
		return Descriptor{}, fmt.Errorf("a face of %d pixels must hold two cells of %s each way", size, name)
	}
	return Descriptor{name, k.shape(size, k.cell), func(face codecs.Plane, out []float32) error { return k.compute(face, k.cell, out) }}, nil
}
