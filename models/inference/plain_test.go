package inference

import (
	"math/rand/v2"
	"testing"

	"github.com/advancedclimatesystems/gonnx/onnx"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	kit "mien/internal/testkit"
	"mien/models/nn"
)

func operators(t *testing.T, file []byte) map[string]int {
	var model onnx.ModelProto
	require.NoError(t, proto.Unmarshal(file, &model))
	counts := map[string]int{}
	for _, node := range model.GetGraph().GetNode() {
		counts[node.GetOpType()]++
	}
	return counts
}

func TestPlainIrisMatchesOnBothDevices(t *testing.T) {
	kit.SoftwareGPU(t)
	file := []byte(kit.Read(t, kit.Root("models/face/weights/iris.onnx")))
	rewritten, err := plain(file)
	require.NoError(t, err)
	require.Equal(t, map[string]int{"Conv": 81, "PRelu": 53, "Add": 26, "MaxPool": 6, "Pad": 1, "DequantizeLinear": 1}, operators(t, rewritten))

	inputs, random := make([]Tensor, 1), rand.New(rand.NewPCG(1, 1))
	inputs[0].ResizeBytes(1, 3, 64, 64)
	for i := range inputs[0].Bytes {
		inputs[0].Bytes[i] = byte(random.Uint32())
	}
	iris := func(file []byte, device Device) []float32 {
		session, err := Open(file, device, []string{"image"}, []string{"iris"})
		require.NoError(t, err)
		defer session.Close()
		outputs := make([]Tensor, 1)
		outputs[0].Resize(1, 15, 1, 1)
		require.NoError(t, session.Run(inputs, outputs))
		return outputs[0].Data
	}
	want := iris(file, CPU)
	require.InDeltaSlice(t, want, iris(rewritten, CPU), 0.001)
	require.InDeltaSlice(t, want, iris(file, WebGPU), 0.001)
}

func TestPlainLeavesLookalikesAlone(t *testing.T) {
	times := func(x *nn.Layer, factor float32) *nn.Layer {
		y := x.GroupConv(x.C, x.C, nn.Same(1))
		copy(y.Params[0].Data, []float32{factor, factor})
		return y
	}
	for name, build := range map[string]func(x, other *nn.Layer) *nn.Layer{
		"no negation":     func(x, _ *nn.Layer) *nn.Layer { return times(times(x, 2).ReLU(), 3).Add(x) },
		"another operand": func(x, other *nn.Layer) *nn.Layer { return times(times(x, -1).ReLU(), 3).Add(other) },
		"a bias":          func(x, _ *nn.Layer) *nn.Layer { return times(times(x, -1).Biased().ReLU(), 3).Add(x) },
		"mixed channels":  func(x, _ *nn.Layer) *nn.Layer { return times(x, -1).ReLU().Conv(2, nn.Same(1)).Add(x) },
		"a second reader": func(x, _ *nn.Layer) *nn.Layer {
			negative := times(x, -1).ReLU()
			return times(negative, 3).Add(x).Add(negative)
		},
		"zeros first": func(x, _ *nn.Layer) *nn.Layer { return nn.Concat(times(x, 0), x) },
		"no zeros":    func(x, _ *nn.Layer) *nn.Layer { return nn.Concat(x, times(x, 1)) },
	} {
		g, shape := new(nn.Graph), nn.Shape{C: 2, H: 2, W: 2}
		build(g.Input("x", shape), g.Input("other", shape)).Output("y")
		rewritten, err := plain(g.ONNX())
		require.NoError(t, err)
		require.Equal(t, g.ONNX(), rewritten, name)
	}
}

func FuzzPlain(f *testing.F) {
	g := new(nn.Graph)
	x := g.Input("x", nn.Shape{C: 1, H: 2, W: 2})
	negated := x.Conv(1, nn.Same(1))
	negated.Params[0].Data[0] = -1
	nn.Concat(negated.ReLU().Conv(1, nn.Same(1)).Add(x), x.Conv(1, nn.Same(1))).Output("y")
	f.Add(g.ONNX())
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, file []byte) {
		if rewritten, err := plain(file); err == nil {
			require.NoError(t, proto.Unmarshal(rewritten, new(onnx.ModelProto)))
		}
	})
}
