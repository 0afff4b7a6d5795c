package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"mien/codecs"
)

// Finder returns the largest face in a photo, aligned at the size of a set's faces.
type Finder func(path string, size int) (codecs.Plane, error)

// Open reads FER+ from its folder, or else photos: a folder for each label, or a CSV file of them.
func Open(path string, find Finder) (*Set, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	list := listCSV
	if _, err := os.Stat(filepath.Join(path, "fer2013new.csv")); err == nil {
		return FERPlus(path)
	} else if info.IsDir() {
		list = listFolders
	}
	photos, err := list(path)
	if err != nil {
		return nil, err
	}
	return photoSet(info.Name(), photos, find)
}

// photo is a labelled picture of a subject, who is a person or else the picture's own path.
type photo struct{ path, label, subject string }

// listFolders reads DIR/LABEL/PHOTO and DIR/LABEL/SUBJECT/PHOTO.
func listFolders(dir string) (photos []photo, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		parts, hidden := strings.Split(path, "/"), err == nil && path != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil, hidden, entry.IsDir(), len(parts) == 1, slices.Contains([]string{"Thumbs.db", "desktop.ini"}, entry.Name()):
		case len(parts) == 2:
			photos = append(photos, photo{filepath.Join(dir, path), parts[0], path})
		default:
			photos = append(photos, photo{filepath.Join(dir, path), parts[0], parts[1]})
		}
		return err
	})
	return photos, err
}

func listCSV(path string) (photos []photo, err error) {
	listed := map[string]bool{}
	err = readCSV(path, []string{"path", "label", "subject?"}, func(row []string) error {
		file := filepath.Clean(row[0])
		switch {
		case row[0] == "" || row[1] == "":
			return errors.New("the row needs a path and a label")
		case !utf8.ValidString(strings.Join(row, "")):
			return errors.New("the row is not UTF-8; save the file as CSV UTF-8")
		case listed[file]:
			return fmt.Errorf("%s is listed twice", file)
		}
		if listed[file] = true; !filepath.IsAbs(file) {
			file = filepath.Join(filepath.Dir(path), file)
		}
		photos = append(photos, photo{file, row[1], cmp.Or(row[2], file)})
		return nil
	})
	return photos, err
}

// photoSet finds the faces, and deals the subjects out at random but always alike: of every ten, one
// to validation, one to test, and eight to training. Labels and subjects go without regard to case.
// Its error names every photo that has no face to read.
func photoSet(name string, photos []photo, find Finder) (*Set, error) {
	labels, subjects := map[string]bool{}, map[string][]photo{}
	for _, p := range photos {
		p.label, p.subject = strings.ToLower(p.label), strings.ToLower(p.subject)
		labels[p.label], subjects[p.subject] = true, append(subjects[p.subject], p)
	}
	set := &Set{Name: name, Labels: slices.Sorted(maps.Keys(labels)), Size: ferSize}
	if len(labels) < 2 || len(subjects) < 3 {
		return nil, fmt.Errorf("%s has %d labels and %d subjects; it needs 2 and 3 at least", name, len(labels), len(subjects))
	}
	order := slices.Sorted(maps.Keys(subjects))
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	var errs []error
	for i, subject := range order {
		split := cmp.Or(map[int]*[]Sample{0: &set.Validation, 1: &set.Test}[i%10], &set.Train)
		for _, p := range subjects[subject] {
			face, err := find(p.path, set.Size)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", p.path, err))
			}
			sample := Sample{face, make(codecs.Floats, len(labels))}
			sample.Votes[slices.Index(set.Labels, p.label)] = 1
			*split = append(*split, sample)
		}
	}
	return set, errors.Join(errs...)
}
