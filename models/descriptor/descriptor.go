// Package descriptor turns an aligned grey face into the tensors that models read. The trainer and
// the describe stage both call it, so a model sees the same values in training and in service.
package descriptor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mien/codecs"
)

// Descriptor is a map of a face: one value for each of its pixels.
type Descriptor func(face codecs.Plane, out []float32) error

var all = map[string]Descriptor{
	"image": Image,
	"canny": Canny,
}

// Named returns the descriptors with these names.
func Named(names []string) ([]Descriptor, error) {
	found := make([]Descriptor, len(names))
	for i, name := range names {
		if found[i] = all[name]; found[i] == nil {
			return nil, fmt.Errorf("no descriptor is named %q; there are %s", name, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
		}
	}
	return found, nil
}
