package inference_test

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/models/inference"
	"mien/models/nn"
)

// scaler opens a network that multiplies an image of any size by a factor.
func scaler(t testing.TB, device inference.Device, factor float32) *inference.Session {
	g := new(nn.Graph)
	g.Input("x", nn.Shape{C: 1}).Scale(factor).Output("y")
	session, err := inference.Open(g.ONNX(), device, []string{"x"}, []string{"y"})
	require.NoError(t, err)
	t.Cleanup(session.Close)
	return session
}

// TestCallersGetTheirOwnResults has callers keep, reshape and replace their tensors, on several networks at once.
func TestCallersGetTheirOwnResults(t *testing.T) {
	kit.SoftwareGPU(t)
	for _, device := range []inference.Device{inference.CPU, inference.WebGPU} {
		sessions := []*inference.Session{scaler(t, device, 2), scaler(t, device, 4)}
		var callers sync.WaitGroup
		for caller := range 8 {
			callers.Go(func() {
				random := rand.New(rand.NewPCG(uint64(caller), 0))
				tensors := make([]inference.Tensor, 2)
				for range 40 {
					if random.IntN(4) == 0 {
						tensors[random.IntN(2)] = inference.Tensor{}
					}
					samples, height, which := 1+random.IntN(2), 1+random.IntN(2), random.IntN(2)
					tensors[0].Resize(samples, 1, height, 4/height)
					tensors[1].Resize(samples, 1, height, 4/height)
					want := make([]float32, len(tensors[0].Data))
					for i := range want {
						tensors[0].Data[i] = random.Float32()
						want[i] = tensors[0].Data[i] * float32(2+2*which)
					}
					assert.NoError(t, sessions[which].Run(tensors[:1], tensors[1:]))
					assert.Equal(t, want, tensors[1].Data, device)
				}
			})
		}
		runtime.GC()
		callers.Wait()
	}
}

func TestAWrongRunIsAnErrorAndSpoilsNoOther(t *testing.T) {
	session := scaler(t, inference.CPU, 2)
	in := []inference.Tensor{{Shape: [4]int{1, 1, 1, 2}, Data: []float32{1, 2}}}
	out := []inference.Tensor{{Shape: [4]int{1, 1, 1, 2}, Data: make([]float32, 2)}}
	for _, wrong := range [][]inference.Tensor{
		{{Shape: out[0].Shape, Data: out[0].Data[:1]}},
		{{Shape: [4]int{1, 1, 2, 1}, Data: out[0].Data}},
		{out[0], out[0]},
		nil,
	} {
		require.Error(t, session.Run(in, wrong))
		clear(out[0].Data)
		require.NoError(t, session.Run(in, out))
		require.Equal(t, []float32{2, 4}, out[0].Data)
	}
}

// BenchmarkRun gives the cost of a run on the CPU, apart from the network's arithmetic.
func BenchmarkRun(b *testing.B) {
	session := scaler(b, inference.CPU, 2)
	tensors := make([]inference.Tensor, 2)
	tensors[0].Resize(1, 1, 4, 4)
	tensors[1].Resize(1, 1, 4, 4)
	b.ReportAllocs()
	for b.Loop() {
		if err := session.Run(tensors[:1], tensors[1:]); err != nil {
			b.Fatal(err)
		}
	}
}
