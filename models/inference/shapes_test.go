package inference

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// witness is a runner that notes the shapes that it meets.
type witness struct {
	shapes map[[4]int]bool
	closed int
}

func (w *witness) run(inputs, _ []Tensor) error {
	w.shapes[inputs[0].Shape] = true
	return nil
}

func (w *witness) close() { w.closed++ }

func TestEachShapeKeepsItsEngineUpToALimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var engines []*witness
		b, err := newByShape(func() (runner, error) {
			engines = append(engines, &witness{shapes: map[[4]int]bool{}})
			return engines[len(engines)-1], nil
		})
		require.NoError(t, err)
		shapes := map[[4]int]bool{}
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 3*mostShapes), 0, 200).Draw(t, "shapes") {
			shape := [4]int{1 << (n % 4), 3, 32, 32 * (1 + n/4)}
			shapes[shape] = true
			require.NoError(t, b.run([]Tensor{{Shape: shape}}, nil))
		}
		b.close()
		own := min(len(shapes), mostShapes)
		require.Len(t, engines, 1+own)
		require.Len(t, engines[0].shapes, len(shapes)-own)
		for i, engine := range engines {
			require.Equal(t, 1, engine.closed)
			require.True(t, i == 0 || len(engine.shapes) == 1)
		}
	})
}

func TestALaneThatCannotLoadClosesTheOthers(t *testing.T) {
	first, loads, errFull := new(witness), 0, errors.New("out of memory")
	_, err := newGatherer("", func() (runner, error) {
		loads++
		if loads > 1 {
			return nil, errFull
		}
		return first, nil
	})
	require.ErrorIs(t, err, errFull)
	require.Equal(t, 1, first.closed)
}
