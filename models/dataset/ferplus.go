package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mien/codecs"
)

const ferSize = 48

// The vote columns of FER+. The last two are not expressions: no agreement, and not a face.
var ferVotes = []string{"neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt", "unknown", "NF"}

const ferLabels = 8

// FERPlus reads the faces of FER2013 (fer2013.csv, or fer2013.csv.bz2) with the votes of FER+
// (fer2013new.csv) from a folder. Lone votes are dropped, and a face is kept if one expression has
// more than half of the rest.
func FERPlus(dir string) (*Set, error) {
	set := &Set{Name: "FER+", Labels: ferVotes[:ferLabels], Size: ferSize}
	splits := map[string]*[]Sample{"Training": &set.Train, "PublicTest": &set.Validation, "PrivateTest": &set.Test}

	var votes [][]float32
	err := readCSV(filepath.Join(dir, "fer2013new.csv"), ferVotes, func(counts []string) error {
		shares, err := majority(counts)
		votes = append(votes, shares)
		return err
	})
	if err != nil {
		return nil, err
	}

	faces := filepath.Join(dir, "fer2013.csv")
	if _, err := os.Stat(faces + ".bz2"); err == nil {
		faces += ".bz2"
	}
	rows := 0
	err = readCSV(faces, []string{"pixels", "Usage"}, func(row []string) error {
		if rows++; rows > len(votes) || votes[rows-1] == nil {
			return nil
		}
		split, ok := splits[row[1]]
		if !ok {
			return fmt.Errorf("the usage %q is not Training, PublicTest or PrivateTest", row[1])
		}
		face, err := parseFace(row[0])
		*split = append(*split, Sample{face, votes[rows-1]})
		return err
	})
	if err == nil && rows != len(votes) {
		err = fmt.Errorf("%s has %d faces, but fer2013new.csv has votes for %d", faces, rows, len(votes))
	}
	return set, err
}

// majority returns each expression's share of the votes, or nil where none has a majority.
func majority(counts []string) ([]float32, error) {
	votes := make([]float32, len(counts))
	var all, expressions float32
	for i, text := range counts {
		n, err := strconv.ParseUint(text, 10, 16)
		if err != nil {
			return nil, fmt.Errorf("%s has %q votes, which is not a count", ferVotes[i], text)
		}
		if n > 1 {
			votes[i] = float32(n)
		}
		if all += votes[i]; i < ferLabels {
			expressions = all
		}
	}
	if votes = votes[:ferLabels]; 2*slices.Max(votes) <= all {
		return nil, nil
	}
	for i := range votes {
		votes[i] /= expressions
	}
	return votes, nil
}

func parseFace(text string) (codecs.Plane, error) {
	face, values := codecs.NewPlane(ferSize, ferSize), strings.Fields(text)
	if len(values) != len(face.Pix) {
		return face, fmt.Errorf("the face has %d pixels, not %d", len(values), len(face.Pix))
	}
	for i, value := range values {
		grey, err := strconv.ParseUint(value, 10, 8)
		if err != nil {
			return face, fmt.Errorf("the pixel %q is not a number from 0 to 255", value)
		}
		face.Pix[i] = byte(grey)
	}
	return face, nil
}
