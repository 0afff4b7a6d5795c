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
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/codecs/sheet"
)

// Picture is a photo, or with Video set the frame that lies Offset frames from a clip's middle.
type Picture struct {
	Path   string
	Video  bool
	Offset int
}

// Finder returns the largest face in a picture, aligned at size×size pixels, as a sample with no votes
// and no subject. It is called concurrently.
type Finder func(p Picture, size int) (Sample, error)

// Open reads FER+ from its folder, FER2013 from its file, a published set as LAYOUT:FOLDER, or else
// photos: a folder for each label, or a sheet of them. Photos are aligned at size×size pixels.
func Open(path string, size int, find Finder) (*Set, error) {
	if name, dir, _ := strings.Cut(path, ":"); layouts[name] != nil && dir != "" {
		photos, err := layouts[name](dir)
		if err != nil {
			return nil, err
		} else if len(photos) == 0 {
			return nil, fmt.Errorf("%s holds no file that is named as in %s", dir, name)
		}
		return photoSet(name, photos, size, find)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	list := listSheet
	switch {
	case isFERPlus(path):
		return FERPlus(path)
	case strings.TrimSuffix(info.Name(), ".bz2") == "fer2013.csv":
		return FER2013(path)
	case info.IsDir():
		list = listFolders
	}
	photos, err := list(path)
	if err != nil {
		return nil, err
	}
	set, err := photoSet(info.Name(), photos, size, find)
	if err == nil { // Users can mend their own sets, and would not want a photo left out.
		err = errors.Join(set.Missed...)
	}
	return set, err
}

// photo is a labelled picture of a subject, who is a person or else the picture's own path.
type photo struct {
	Picture
	label, subject string
	// test is set where a published set holds the photo back.
	test bool
}

// usualLabel returns the photo's label as a model has it.
func (p photo) usualLabel() string { return codecs.UsualLabel(sheet.Key(p.label)) }

func still(path, label, subject string) photo {
	return photo{Picture: Picture{Path: path}, label: label, subject: cmp.Or(subject, path)}
}

// files lists those below a folder, in order and relative to it, without hidden ones.
func files(dir string) (paths []string, err error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := err == nil && path != "." && strings.HasPrefix(entry.Name(), "."); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err == nil && !hidden && !entry.IsDir() && !slices.Contains([]string{"Thumbs.db", "desktop.ini"}, entry.Name()):
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}

// listFolders reads DIR/LABEL/PHOTO and DIR/LABEL/SUBJECT/PHOTO.
func listFolders(dir string) (photos []photo, err error) {
	paths, err := files(dir)
	for _, path := range paths {
		if parts := strings.Split(path, "/"); len(parts) == 2 {
			photos = append(photos, still(filepath.Join(dir, path), parts[0], ""))
		} else if len(parts) > 2 {
			photos = append(photos, still(filepath.Join(dir, path), parts[0], parts[1]))
		}
	}
	return photos, err
}

func listSheet(path string) (photos []photo, err error) {
	listed, named := map[string]bool{}, map[bool]bool{}
	err = sheet.Read(path, []string{"path|file|image", "label|emotion|class", "subject|participant|person?"}, func(row sheet.Row) error {
		file, label, subject := filepath.Clean(strings.ReplaceAll(row.Cells[0], `\`, "/")), row.Cells[1], row.Cells[2]
		switch named[subject != ""] = true; {
		case row.Cells[0] == "" || label == "":
			return errors.New("the row needs a path and a label")
		case len(named) > 1:
			return errors.New("some rows name a subject and some do not, so a person could be on both sides of a split")
		case listed[file]:
			return fmt.Errorf("%s is listed twice", file)
		}
		if listed[file] = true; !filepath.IsAbs(file) {
			file = filepath.Join(filepath.Dir(path), file)
		}
		photos = append(photos, still(file, label, subject))
		return nil
	})
	return photos, err
}

// photoSet finds the faces, and deals the subjects out at random but always alike: of every ten, one
// to validation, one to test unless the set has its own, and the rest to training. Labels and subjects
// go without regard to case, and labels get their usual spelling.
func photoSet(name string, photos []photo, size int, find Finder) (*Set, error) {
	labels, subjects := map[string]bool{}, map[string][]int{}
	for i, p := range photos {
		labels[p.usualLabel()] = true
		subjects[sheet.Key(p.subject)] = append(subjects[sheet.Key(p.subject)], i)
	}
	set := &Set{Name: name, Labels: slices.Sorted(maps.Keys(labels)), Size: size}
	if len(labels) < 2 || len(subjects) < 3 {
		return nil, fmt.Errorf("%s has %d labels and %d subjects; it needs 2 and 3 at least", name, len(labels), len(subjects))
	}
	faces, errs := findAll(photos, size, find)
	order, splits := slices.Sorted(maps.Keys(subjects)), map[int]*[]Sample{0: &set.Validation, 1: &set.Test}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	if slices.ContainsFunc(photos, func(p photo) bool { return p.test }) {
		delete(splits, 1)
	}
	dealt := 0
	for _, subject := range order {
		split := &set.Test
		if !photos[subjects[subject][0]].test {
			split, dealt = cmp.Or(splits[dealt%10], &set.Train), dealt+1
		}
		for _, i := range subjects[subject] {
			if errs[i] != nil {
				set.Missed = append(set.Missed, errs[i])
				continue
			}
			faces[i].Votes = oneVote(slices.Index(set.Labels, photos[i].usualLabel()), len(labels))
			faces[i].Subject = subject
			*split = append(*split, faces[i])
		}
	}
	return set, nil
}

// findAll returns each photo's face, or an error that names it.
func findAll(photos []photo, size int, find Finder) ([]Sample, []error) {
	faces, errs := make([]Sample, len(photos)), make([]error, len(photos))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range photos {
		group.Go(func() (err error) {
			if faces[i], err = find(p.Picture, size); err != nil {
				errs[i] = fmt.Errorf("%s: %w", p.Path, err)
			}
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	return faces, errs
}
