package setting

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type area struct {
	Corners [][]float64 `yaml:"corners"`
}

type sample struct {
	Workers int           `yaml:"workers"`
	Window  time.Duration `yaml:"window" default:"10s" rows:"true"`
	Kinds   []string      `yaml:"kinds" rows:"true"`
	Area    area          `yaml:"area" rows:"true"`
	Others  []area        `yaml:"others"`
}

// Folders store these texts and digests, so they must never change.
func TestRowValuesGoByKeyAndNotByField(t *testing.T) {
	s := Defaults[sample]()
	s.Workers = 3
	require.Empty(t, Chosen(RowValues(&s)...))

	s.Window = 90 * time.Second
	s.Kinds = []string{"lbp", "hog:8"}
	s.Area.Corners = [][]float64{{0, 0.5}}
	want := map[string]string{"window": "1m30s", "kinds": "lbp,hog:8", "area.corners": "[[0,0.5]]"}
	require.Equal(t, want, Chosen(RowValues(&s)...))
	require.Equal(t, "21f76dfbfe6dfe21f762080e", Digest(map[string]string{"b": "2", "a": "1"}))
}

func TestDifferencesNameTheKeys(t *testing.T) {
	a := sample{Others: []area{{}, {Corners: [][]float64{{1, 2}}}}}
	b := sample{Others: []area{{}, {Corners: [][]float64{{1, 3}}}}, Workers: 1, Kinds: []string{"lbp"}}
	require.Empty(t, Differences(&a, &a))
	require.Equal(t, []string{"workers", "kinds", "others[1].corners[0][1]"}, Differences(&a, &b))
}
