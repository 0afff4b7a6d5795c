package bench

import (
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/bench/scene"
	"mien/topology/spec"
)

func TestASampleFitsTheMachineAndScalesToTheSite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sources []spec.Source
		kinds := map[int]bool{}
		for _, n := range rapid.SliceOfN(rapid.IntRange(1, 4), 1, 600).Draw(t, "cameras") {
			sources = append(sources, spec.Source{Name: strconv.Itoa(n)})
			kinds[n] = true
		}
		whole := newSite(sources, func(name string) scene.Scene {
			n, _ := strconv.Atoi(name)
			return scene.Scene{Width: 100 * n, Height: 100, FPS: 10}
		})
		require.Len(t, whole, len(kinds))
		for _, k := range whole {
			k.cores = rapid.Float64Range(0.01, 1).Draw(t, "cost")
		}
		cores := rapid.Float64Range(0.5, 200).Draw(t, "cores")
		sample := whole.sample(cores)
		n := len(sample.cameras())
		require.True(t, n == len(kinds) || sample.cores() <= cores && n <= mostAtOnce)
		if whole.cores() <= cores && len(sources) <= mostAtOnce {
			require.Equal(t, len(sources), n)
		}

		memory := func(s site) float64 { return 2e8 + 20*s.pixels() }
		got := whole.memory(sample, memory(site{{cameras: whole[0].cameras[:1]}}), memory(sample))
		if n == 1 && len(sources) > 1 {
			require.True(t, math.IsNaN(got))
		} else {
			require.InEpsilon(t, memory(whole), got, 1e-9)
		}
	})
}

func TestTrendIgnoresASpike(t *testing.T) {
	var moments []Moment
	for i := range 10 {
		moments = append(moments, Moment{Seconds: 60 * float64(i), Memory: 300 + float64(i)})
	}
	moments[8].Memory = 900
	require.InDelta(t, 60, trend(moments, func(m Moment) float64 { return m.Memory }), 1e-9)
}
