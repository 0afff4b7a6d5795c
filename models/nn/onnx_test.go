package nn

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/advancedclimatesystems/gonnx/onnx"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
)

func smallNetwork() *Graph {
	g := &Graph{}
	x := g.Input("x", Shape{C: 2, H: 4, W: 4})
	x.Conv(3, Same(3)).Biased().ReLU().Output("y")
	return g
}

func TestWeightsAndMetadataComeBackFromAFile(t *testing.T) {
	written := smallNetwork()
	written.Initialise(rand.New(rand.NewPCG(1, 1)))
	metadata := map[string]string{"card": "née", "empty": ""}
	file := written.Export(metadata, func(p *Param) bool { return p.Role == Weights })

	parsed, err := Parse(file)
	require.NoError(t, err)
	require.NoError(t, parsed.Vet())
	require.Equal(t, metadata, parsed.Metadata())

	read := smallNetwork()
	missing, err := read.Restore(file)
	require.NoError(t, err)
	require.Equal(t, read.Params()[1:], missing)
	require.Equal(t, written.Params()[0].Data, read.Params()[0].Data)

	for _, wrong := range [][]byte{nil, file[:len(file)/2], []byte("a text")} {
		_, err = read.Restore(wrong)
		require.ErrorIs(t, err, ErrNotONNX)
	}
}

func TestVetRefusesWhatCouldLoopOrReadAnotherFile(t *testing.T) {
	outside := &onnx.TensorProto{DataLocation: onnx.TensorProto_EXTERNAL}
	attribute := func(a *onnx.AttributeProto) func(*onnx.ModelProto) {
		return func(m *onnx.ModelProto) { m.Graph.Node[0].Attribute = attributes{a} }
	}
	for name, change := range map[string]func(*onnx.ModelProto){
		"a function":             func(m *onnx.ModelProto) { m.Functions = []*onnx.FunctionProto{{}} },
		"outside sparse weights": func(m *onnx.ModelProto) { m.Graph.SparseInitializer = []*onnx.SparseTensorProto{{Values: outside}} },
		"outside data": func(m *onnx.ModelProto) {
			m.Graph.Initializer[0].ExternalData = []*onnx.StringStringEntryProto{{Key: "location", Value: "other"}}
		},
		"an outside place":    func(m *onnx.ModelProto) { m.Graph.Initializer[0].DataLocation = onnx.TensorProto_EXTERNAL },
		"a loop":              func(m *onnx.ModelProto) { m.Graph.Node[1].OpType = "Loop" },
		"random numbers":      func(m *onnx.ModelProto) { m.Graph.Node[1].OpType = "RandomUniformLike" },
		"another domain":      func(m *onnx.ModelProto) { m.Graph.Node[0].Domain = "com.example" },
		"a loop in a branch":  attribute(&onnx.AttributeProto{G: &onnx.GraphProto{Node: []*onnx.NodeProto{{OpType: "Loop"}}}}),
		"an outside constant": attribute(&onnx.AttributeProto{Tensors: []*onnx.TensorProto{outside}}),
	} {
		var model onnx.ModelProto
		require.NoError(t, proto.Unmarshal(smallNetwork().ONNX(), &model))
		change(&model)
		file, err := proto.Marshal(&model)
		require.NoError(t, err)
		parsed, err := Parse(file)
		require.NoError(t, err, name)
		require.Error(t, parsed.Vet(), name)

		// A reader merges the graphs of a file, so a sound one before it hides nothing.
		parsed, err = Parse(append(smallNetwork().ONNX(), file...))
		require.NoError(t, err, name)
		require.Error(t, parsed.Vet(), name)
	}
}

func TestShippedModelsPassVetting(t *testing.T) {
	paths, err := filepath.Glob("../expression/weights/*.onnx")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		parsed, err := Parse(file)
		require.NoError(t, err, path)
		require.NoError(t, parsed.Vet(), path)
	}
}
