package report

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// unpack returns the rows of a packed series with so many values.
func unpack(t *testing.T, packed []byte, values int) (rows [][]int64) {
	row := make([]int64, 3+values)
	for len(packed) > 0 {
		for i := range row {
			change, n := binary.Varint(packed)
			require.Positive(t, n)
			row[i] += change
			packed = packed[n:]
		}
		rows = append(rows, append([]int64{}, row...))
	}
	return rows
}

func TestAMeanLeavesOutWhatIsUnknown(t *testing.T) {
	s := series{size: 3}
	for i, values := range [][]float32{{0.2, nan, nan}, {0.4, 1, nan}} {
		s.add(float64(i)/10, values, 1, 100)
		s.endFrame(float64(i+1) / 10)
	}
	scales := []float32{100, 10, 1}
	require.Equal(t, [][]int64{{0, 100, 1, 20, unknown, unknown}, {100, 200, 1, 40, 10, unknown}}, unpack(t, s.pack(scales), 3))
	s.shrink(1)
	require.Equal(t, [][]int64{{0, 200, 2, 30, 10, unknown}}, unpack(t, s.pack(scales), 3))
}

func TestCoarseningKeepsEveryFrameWithinItsBin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		limit, at := 8+random.IntN(100), 2e9*random.Float64()
		s, times, total := series{size: 1}, []float64{}, 0.0
		for range random.IntN(500) {
			times = append(times, at)
			for range 1 + random.IntN(3) {
				value := random.Float32()
				s.add(at, []float32{value}, 1, limit)
				total += float64(value)
			}
			s.endFrame(at + 0.01)
			at += 0.01 * math.Exp(10*random.Float64())
		}
		require.LessOrEqual(t, len(s.bins), limit)
		for i, b := range s.bins {
			require.Equal(t, []float64{times[0], times[b.frames-1] + 0.01}, []float64{b.from, b.to})
			times = times[b.frames:]
			total -= float64(s.means[i].sum)
		}
		require.Empty(t, times)
		require.InDelta(t, 0, total, 0.01)
	}
}
