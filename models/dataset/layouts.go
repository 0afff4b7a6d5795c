package dataset

import (
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mien/codecs/sheet"
)

// layouts list the photos of published sets. All but portraits need a licence, so their layouts follow
// public descriptions, and have not met the real sets.
var layouts = map[string]func(dir string) ([]photo, error){
	"affectnet": affectNet,
	"bu-3dfe":   byName(`(?P<who>[FM]\d{4})_(?P<what>[A-Z]{2})\d\d[A-Z]{2}_F2D\.bmp`),
	"ck+":       cohnKanade,
	"jaffe":     byName(`(?P<who>[A-Z]{2})\.(?P<what>[A-Z]{2})\d\.\d+\.tiff?`),
	"kdef":      byName(`[AB](?P<who>[FM]\d\d)(?P<what>[A-Z]{2})(S|HL|HR)\.JPG`), // no full profiles
	"mmi":       mmi,
	"mug":       byName(`(?P<who>\d{3})_(?P<what>[a-z]{2})_\d{3}_\d{4}\.jpg`),
	"oulu":      oulu,
	"portraits": func(dir string) ([]photo, error) { return listSheet(filepath.Join(dir, "labels.csv")) },
	"raf-db":    rafDB,
	"rafd":      byName(`Rafd(045|090|135)_(?P<who>\d+)_\w+_(?P<what>[a-z]+)_(left|frontal|right)\.jpg`),
}

// Layouts lists the published sets that Open knows.
func Layouts() []string { return slices.Sorted(maps.Keys(layouts)) }

// expressions has our label for the first two letters of each set's own word.
var expressions = map[string]string{
	"af": "fear", "an": "anger", "co": "contempt", "di": "disgust", "fe": "fear", "ha": "happiness", "ne": "neutral", "sa": "sadness", "su": "surprise",
}

// matching calls each for the files whose path ends as the pattern does, with its groups who and what.
func matching(dir, pattern string, each func(path, who, what string) error) error {
	paths, err := files(dir)
	name := regexp.MustCompile(`(?i)(^|/)` + pattern + `$`)
	for _, path := range paths {
		if at := name.FindStringSubmatchIndex(path); at != nil && err == nil {
			group := func(template string) string { return string(name.ExpandString(nil, template, path, at)) }
			if err = each(filepath.Join(dir, path), group("$who"), group("$what")); err != nil {
				err = fmt.Errorf("%s: %w", filepath.Join(dir, path), err)
			}
		}
	}
	return err
}

// byName is the layout of a set whose files' names tell the subject and the expression.
func byName(pattern string) func(string) ([]photo, error) {
	return func(dir string) (photos []photo, err error) {
		err = matching(dir, pattern, func(path, who, what string) error {
			label := expressions[strings.ToLower(what[:2])]
			if photos = append(photos, still(path, label, who)); label == "" {
				return fmt.Errorf("%q is not one of the set's expressions", what)
			}
			return nil
		})
		return photos, err
	}
}

// coded returns the label that a number stands for. Those that are "-" are none.
func coded(number, labels string) (string, error) {
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if all := strings.Fields(labels); err == nil && n >= 0 && n < float64(len(all)) {
		return strings.Trim(all[int(n)], "-"), nil
	}
	return "", fmt.Errorf("%q is not one of the set's labels", number)
}

// lastThree keeps the end of each folder's sequence, where the expression is at its peak.
func lastThree(photos []photo) (kept []photo) {
	for i, p := range photos {
		if i+3 >= len(photos) || filepath.Dir(photos[i+3].Path) != filepath.Dir(p.Path) {
			kept = append(kept, p)
		}
	}
	return kept
}

// oulu takes the sequences in strong, visible light.
func oulu(dir string) ([]photo, error) {
	photos, err := byName(`(?P<who>P\d{3})/(?P<what>[a-z]{2,})/\d+\.jpe?g`)(dir)
	other := regexp.MustCompile(`/(NI\w*|Weak|Dark|PreProcessImg)/`)
	return lastThree(slices.DeleteFunc(photos, func(p photo) bool { return other.MatchString("/" + strings.TrimPrefix(p.Path, filepath.Clean(dir))) })), err
}

// cohnKanade takes the last three frames of each labelled sequence, and its first as neutral.
func cohnKanade(dir string) (photos []photo, err error) {
	err = matching(dir, `Emotion/(?P<who>S\d+)/(?P<what>\d+)/\w+_emotion\.txt`, func(path, who, sequence string) error {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		label, err := coded(string(text), "neutral anger contempt disgust fear happiness sadness surprise")
		if err != nil {
			return err
		}
		var frames []photo
		err = matching(filepath.Join(dir, "cohn-kanade-images", who, sequence), `\w+\.png`, func(path, _, _ string) error {
			frames = append(frames, still(path, label, who))
			return nil
		})
		if len(frames) > 0 {
			photos = append(append(photos, still(frames[0].Path, "neutral", who)), lastThree(frames[1:])...)
		}
		return err
	})
	return photos, err
}

// mmi takes the middle three frames of each labelled clip.
func mmi(dir string) (photos []photo, err error) {
	tag := regexp.MustCompile(`<Metatag\s+Name="Emotion"\s+Value="([1-6])"`)
	err = matching(dir, `(?P<who>S\d+)-\d+\.xml`, func(path, who, _ string) error {
		text, err := os.ReadFile(path)
		if number := tag.FindSubmatch(text); number != nil {
			label, _ := coded(string(number[1]), "- anger disgust fear happiness sadness surprise") // The pattern has checked it.
			for offset := -1; offset <= 1; offset++ {
				photos = append(photos, photo{Picture: Picture{strings.TrimSuffix(path, ".xml") + ".avi", true, offset}, label: label, subject: who})
			}
		}
		return err
	})
	return photos, err
}

func rafDB(dir string) (photos []photo, err error) {
	err = matching(dir, `EmoLabel/list_patition_label\.txt`, func(path, _, _ string) error {
		text, err := os.ReadFile(path)
		for line := range strings.Lines(string(text)) {
			if name, number, _ := strings.Cut(strings.TrimSpace(line), " "); name != "" {
				p := still(filepath.Join(path, "../../Image/original", name), "", "")
				if p.label, _ = coded(number, "- surprise fear disgust happiness sadness anger neutral"); p.label == "" {
					return fmt.Errorf("the label of %s is not a number from 1 to 7", name)
				}
				p.test = strings.HasPrefix(name, "test")
				photos = append(photos, p)
			}
		}
		return err
	})
	return photos, err
}

// affectNet reads the full release, with its sheets, or the small one, with a NumPy file for each label.
// Its validation faces are the usual test.
func affectNet(dir string) (photos []photo, err error) {
	add := func(path, number, split string) error {
		label, err := coded(number, "neutral happiness sadness surprise fear disgust anger contempt - - -")
		if p := still(path, label, ""); label != "" {
			p.test = strings.HasPrefix(split, "val")
			photos = append(photos, p)
		}
		return err
	}
	err = matching(dir, `((?P<what>training|validation)\.csv|annotations/(?P<who>\d+)_exp\.npy)`, func(path, name, split string) error {
		if split != "" {
			return sheet.Read(path, []string{"subDirectory_filePath", "expression"}, func(row sheet.Row) error {
				return add(filepath.Join(dir, "Manually_Annotated_Images", row.Cells[0]), row.Cells[1], split)
			})
		}
		file, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		set := filepath.Join(path, "../..")
		return add(filepath.Join(set, "images", name+".jpg"), numPyDigit(file), filepath.Base(set))
	})
	return photos, err
}

// numPyDigit returns the one small value of a NumPy file, stored as text or as an integer.
func numPyDigit(file []byte) string {
	const lengthAt, headerAt = 8, 10
	if len(file) < headerAt {
		return ""
	}
	end := headerAt + int(binary.LittleEndian.Uint16(file[lengthAt:]))
	switch {
	case end >= len(file):
		return ""
	case strings.Contains(string(file[:end]), "'<i"):
		return strconv.Itoa(int(file[end]))
	}
	return strings.ReplaceAll(string(file[end:]), "\x00", "")
}
