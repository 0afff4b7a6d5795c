package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"mien/codecs"
)

// Unlabelled returns the training faces in the folder of FER+, or else what read makes of each file
// below a folder, other than its CSV sheets.
func Unlabelled(dir string, read func(path string) (codecs.Plane, error)) (pictures []codecs.Plane, err error) {
	if isFERPlus(dir) {
		set, err := FERPlus(dir)
		if err != nil {
			return nil, err
		}
		for _, sample := range slices.Concat(set.Train, set.Disputed) {
			pictures = append(pictures, sample.Face)
		}
		return pictures, nil
	}
	paths, err := files(dir)
	if err != nil {
		return nil, fmt.Errorf("%s is not a folder that can be read: %w", dir, err)
	}
	for _, path := range paths {
		if filepath.Ext(path) == ".csv" {
			continue
		}
		path = filepath.Join(dir, path)
		picture, err := read(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		pictures = append(pictures, picture)
	}
	return pictures, nil
}

func isFERPlus(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "fer2013new.csv"))
	return err == nil
}
