package dataset

import (
	"errors"
	"fmt"
	"path/filepath"

	"mien/codecs"
)

// Pair is a face, and the same person's neutral one.
type Pair struct {
	Face, Neutral codecs.Plane
	Subject       string
}

// Pairs reads a folder with neutral/NAME and EXPRESSION/NAME for each person, as the London Set has.
func Pairs(dir string, size int, find Finder) (pairs []Pair, err error) {
	photos, err := listFolders(dir)
	if err != nil {
		return nil, err
	}
	faces, errs := findAll(photos, size, find)
	neutral := map[string]codecs.Plane{}
	for i, p := range photos {
		if p.label == "neutral" {
			neutral[filepath.Base(p.Path)] = faces[i].Face
		}
	}
	for i, p := range photos {
		if name := filepath.Base(p.Path); neutral[name].Pix == nil && errs[i] == nil {
			errs[i] = fmt.Errorf("%s has no face of the same name in %s", p.Path, filepath.Join(dir, "neutral"))
		} else if p.label != "neutral" {
			pairs = append(pairs, Pair{faces[i].Face, neutral[name], name})
		}
	}
	return pairs, errors.Join(errs...)
}
