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
func numbered(path string, _ int) (codecs.Plane, error) {
	n, err := strconv.Atoi(filepath.Base(path))
	return codecs.Plane{Width: n}, err
}

func TestNoSubjectIsOnBothSidesOfASplit(t *testing.T) {
	dir, sheet := t.TempDir(), "\uFEFFSubject,Label,Path\r\n,,\r\n"
	for n := range 60 {
		label, subject := []string{"calm", "Glad"}[n/20%2], n%20
		kit.Write(t, fmt.Sprintf("%s/%s/s%d/%d", dir, label, subject, n), "")
		sheet += fmt.Sprintf("S%d, %s ,%d\r\n", subject, label, n)
	}
	for _, path := range []string{dir, kit.Write(t, dir+"/labels.csv", sheet)} {
		set, err := Open(path, numbered)
		require.NoError(t, err)
		require.Equal(t, []string{"calm", "glad"}, set.Labels)
		require.Equal(t, []int{48, 6, 6}, []int{len(set.Train), len(set.Validation), len(set.Test)})
		sides := map[[2]int]bool{}
		for side, samples := range [][]Sample{set.Train, set.Validation, set.Test} {
			for _, s := range samples {
				sides[[2]int{s.Face.Width % 20, side}] = true
				require.Equal(t, s.Face.Width/20%2, s.Label())
			}
		}
		require.Len(t, sides, 20)
	}
}

func TestBadRowOrPhotoIsNamed(t *testing.T) {
	for sheet, message := range map[string]string{
		"path;label\n1;a":             "with commas between",
		"path,label\n1,a\n2,":         "labels.csv:3: the row needs",
		"path,label\n1,a\n./1,b":      "labels.csv:3: 1 is listed twice",
		"path,label\n1,caf\xe9":       "labels.csv:2: the row is not UTF-8",
		"path,label\n1,a\n2,b\nbad,a": "/bad: ",
	} {
		_, err := Open(kit.Write(t, t.TempDir()+"/labels.csv", sheet), numbered)
		require.ErrorContains(t, err, message)
	}
}
