package inference

import (
	"errors"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fake is a runner with nothing to close.
type fake func(inputs, outputs []Tensor) error

func (f fake) run(inputs, outputs []Tensor) error { return f(inputs, outputs) }
func (fake) close()                               {}

func TestGatheredRunsGetTheirOwnResults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mutex sync.Mutex
		var batches []int
		errWide := errors.New("too wide")
		negate := fake(func(inputs, outputs []Tensor) error {
			time.Sleep(time.Millisecond)
			mutex.Lock()
			defer mutex.Unlock()
			if batches = append(batches, inputs[0].Shape[0]); inputs[0].Shape[3] == 3 {
				return errWide
			}
			for i, v := range inputs[0].Data {
				outputs[0].Data[i] = -v
			}
			return nil
		})
		g, err := newGatherer("negated", func() (runner, error) { return negate, nil })
		require.NoError(t, err)
		given, before := 0, Gathered()["negated"]
		const callers, runs = 40, 20
		var group sync.WaitGroup
		for caller := range callers {
			group.Go(func() {
				random := rand.New(rand.NewPCG(uint64(caller), 0))
				for range runs {
					var in, out Tensor
					samples, width := 1+random.IntN(3), 1+random.IntN(3)
					mutex.Lock()
					given += samples
					mutex.Unlock()
					in.Resize(samples, 1, 1, width)
					out.Resize(samples, 1, 1, width)
					want := make([]float32, len(in.Data))
					for i := range want {
						want[i] = random.Float32()
						in.Data[i] = -want[i]
					}
					if err := g.run([]Tensor{in}, []Tensor{out}); width == 3 {
						assert.ErrorIs(t, err, errWide)
					} else if assert.NoError(t, err) {
						assert.Equal(t, want, out.Data)
					}
				}
			})
		}
		group.Wait()
		require.Less(t, len(batches), callers*runs/4)
		require.False(t, slices.ContainsFunc(batches, func(n int) bool { return bits.OnesCount(uint(n)) != 1 }))
		places := 0
		for _, n := range batches {
			places += n
		}
		want := Batches{Runs: float64(len(batches)), Samples: float64(given), Places: float64(places)}
		require.Equal(t, want, Gathered()["negated"].Plus(-1, before))
	})
}
