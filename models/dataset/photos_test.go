package dataset

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
)

// numbered stands a photo's name, which is a number, in for its face.
func numbered(p Picture, _ int) (Sample, error) {
	n, err := strconv.Atoi(filepath.Base(p.Path))
	return Sample{Face: codecs.Plane{Width: n}}, err
}

func TestNoSubjectIsOnBothSidesOfASplit(t *testing.T) {
	dir, sheet := t.TempDir(), "\uFEFFSubject,Label,Path\r\n,,\r\n"
	for n := range 60 {
		label, subject := []string{"Calm", "Happy"}[n/20%2], n%20
		kit.Write(t, fmt.Sprintf("%s/%s/s%d/%d", dir, label, subject, n), "")
		sheet += fmt.Sprintf("S%d, %s ,%d\r\n", subject, label, n)
	}
	for _, path := range []string{dir, kit.Write(t, dir+"/labels.csv", sheet)} {
		set, err := Open(path, 48, numbered)
		require.NoError(t, err)
		require.Equal(t, []string{"calm", "happiness"}, set.Labels)
		require.Equal(t, []int{48, 6, 6}, []int{len(set.Train), len(set.Validation), len(set.Test)})
		sides := map[[2]int]bool{}
		for side, samples := range [][]Sample{set.Train, set.Validation, set.Test} {
			for _, s := range samples {
				sides[[2]int{s.Face.Width % 20, side}] = true
				require.Equal(t, s.Face.Width/20%2, s.Label())
			}
		}
		require.Len(t, sides, 20)

		for k, count := range map[int]int{0: 20, 3: 3, 10: 10} {
			folds, err := set.Folds(k)
			require.NoError(t, err)
			require.Len(t, folds, count)
			tested := map[int]int{}
			for _, fold := range folds {
				sides := map[int]int{}
				for side, samples := range [][]Sample{fold.Train, fold.Validation, fold.Test} {
					require.NotEmpty(t, samples)
					for _, s := range samples {
						sides[s.Face.Width%20] |= 1 << side
						tested[s.Face.Width] += side / 2
					}
				}
				for subject := range 20 {
					require.Contains(t, []int{1, 2, 4}, sides[subject])
				}
			}
			for n := range 60 {
				require.Equal(t, 1, tested[n])
			}
		}
		_, err = set.Folds(21)
		require.ErrorContains(t, err, "the 20 subjects")
	}
}

func TestBadRowOrPhotoIsNamed(t *testing.T) {
	for sheet, message := range map[string]string{
		"name,label\n1,a":                 "no row names the columns path, label",
		"path,label,subject\n1,a,x\n2,b,": "labels.csv:3: some rows name a subject",
		"path,label\n1,a\n2,":             "labels.csv:3: the row needs",
		"path,label\n1,a\n./1,b":          "labels.csv:3: 1 is listed twice",
		"path,label\n1,caf\xe9":           "labels.csv:2: the row is not UTF-8",
		"path,label\n1,a\n2,b\nbad,a":     "/bad: ",
	} {
		_, err := Open(kit.Write(t, t.TempDir()+"/labels.csv", sheet), 48, numbered)
		require.ErrorContains(t, err, message)
	}
}
