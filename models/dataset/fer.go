package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mien/codecs"
	"mien/codecs/sheet"
)

// FERSize is the side of FER2013's faces, in pixels.
const FERSize = 48

// The vote columns of FER+. The last two are not expressions: no agreement, and not a face.
var ferVotes = []string{"neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt", "unknown", "NF"}

const ferLabels = 8

// FERPlus reads the faces of FER2013 (fer2013.csv, or fer2013.csv.bz2) with the votes of FER+
// (fer2013new.csv) from a folder. Lone votes are dropped, and a face is in its split if one expression has
// more than half of the rest.
func FERPlus(dir string) (*Set, error) {
	set := &Set{Name: "FER+", Labels: ferVotes[:ferLabels], Size: FERSize}

	var ballots []ballot
	err := sheet.Read(filepath.Join(dir, "fer2013new.csv"), ferVotes, func(row sheet.Row) error {
		b, err := count(row.Cells)
		ballots = append(ballots, b)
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
	err = sheet.Read(faces, []string{"pixels", "Usage"}, func(row sheet.Row) error {
		if rows++; rows > len(ballots) {
			return nil
		}
		return set.addFER(row, ballots[rows-1])
	})
	if err == nil && rows != len(ballots) {
		err = fmt.Errorf("%s has %d faces, but fer2013new.csv has votes for %d", faces, rows, len(ballots))
	}
	return set, err
}

// FER2013 reads fer2013.csv with its own seven labels.
func FER2013(path string) (*Set, error) {
	set := &Set{Name: "FER2013", Labels: []string{"anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral"}, Size: FERSize}
	return set, sheet.Read(path, []string{"pixels", "Usage", "emotion"}, func(row sheet.Row) error {
		label, err := strconv.Atoi(row.Cells[2])
		if err != nil || label < 0 || label >= len(set.Labels) {
			return fmt.Errorf("the emotion %q is not a number from 0 to 6", row.Cells[2])
		}
		return set.addFER(row, ballot{oneVote(label, len(set.Labels)), true})
	})
}

func oneVote(label, labels int) codecs.Floats {
	votes := make(codecs.Floats, labels)
	votes[label] = 1
	return votes
}

// addFER adds a row whose first cells are pixels and usage. FER2013 does not say who is who.
func (s *Set) addFER(row sheet.Row, b ballot) error {
	split, ok := map[string]*[]Sample{"Training": &s.Train, "PublicTest": &s.Validation, "PrivateTest": &s.Test}[row.Cells[1]]
	if !ok {
		return fmt.Errorf("the usage %q is not Training, PublicTest or PrivateTest", row.Cells[1])
	}
	if !b.decided {
		if split != &s.Train || b.shares == nil {
			return nil
		}
		split = &s.Disputed
	}
	face, err := parseFace(row.Cells[0])
	*split = append(*split, Sample{Face: face, Votes: b.shares, Subject: strconv.Itoa(row.Line)})
	return err
}

// ballot is what the voters made of a face.
type ballot struct {
	// shares has each expression's share, and is nil unless most votes are for expressions.
	shares codecs.Floats
	// decided is set if one expression has a majority.
	decided bool
}

func count(counts []string) (ballot, error) {
	votes := make([]float32, len(counts))
	var all, expressions float32
	for i, text := range counts {
		n, err := strconv.ParseUint(text, 10, 16)
		if err != nil {
			return ballot{}, fmt.Errorf("%s has %q votes, which is not a count", ferVotes[i], text)
		}
		if n > 1 {
			votes[i] = float32(n)
		}
		if all += votes[i]; i < ferLabels {
			expressions = all
		}
	}
	if 2*expressions <= all {
		return ballot{}, nil
	}
	b := ballot{votes[:ferLabels], 2*slices.Max(votes[:ferLabels]) > all}
	for i := range b.shares {
		b.shares[i] /= expressions
	}
	return b, nil
}

func parseFace(text string) (codecs.Plane, error) {
	face, values := codecs.NewPlane(FERSize, FERSize), strings.Fields(text)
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
