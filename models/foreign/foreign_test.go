package foreign_test

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/advancedclimatesystems/gonnx/onnx"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/expression"
	"mien/models/foreign"
	"mien/models/inference"
)

const side = 8

var three = []string{"a", "b", "c"}

// port declares an input or an output. A size of 0 is free.
func port(name string, kind onnx.TensorProto_DataType, sizes ...int64) *onnx.ValueInfoProto {
	shape := &onnx.TensorShapeProto{}
	for _, size := range sizes {
		dim := &onnx.TensorShapeProto_Dimension{}
		if size > 0 {
			dim.Value = &onnx.TensorShapeProto_Dimension_DimValue{DimValue: size}
		}
		shape.Dim = append(shape.Dim, dim)
	}
	tensor := &onnx.TypeProto_Tensor{ElemType: int32(kind), Shape: shape}
	return &onnx.ValueInfoProto{Name: name, Type: &onnx.TypeProto{Value: &onnx.TypeProto_TensorType{TensorType: tensor}}}
}

func floats(name string, sizes ...int64) *onnx.ValueInfoProto {
	return port(name, onnx.TensorProto_FLOAT, sizes...)
}

func node(kind, output string, inputs []string, attributes ...*onnx.AttributeProto) *onnx.NodeProto {
	return &onnx.NodeProto{OpType: kind, Input: inputs, Output: []string{output}, Attribute: attributes}
}

func integer(name string, value int64) *onnx.AttributeProto {
	return &onnx.AttributeProto{Name: name, Type: onnx.AttributeProto_INT, I: value}
}

func meanOver(output, input string, axes ...int64) *onnx.NodeProto {
	list := &onnx.AttributeProto{Name: "axes", Type: onnx.AttributeProto_INTS, Ints: axes}
	return node("ReduceMean", output, []string{input}, list, integer("keepdims", 0))
}

// classifier returns a file whose scores are the means of its input's three channels, after some changes.
// Its nodes are the cast of its input, the means, and last the one that gives the scores.
func classifier(changes ...func(*onnx.ModelProto)) []byte {
	model := &onnx.ModelProto{IrVersion: 7, OpsetImport: []*onnx.OperatorSetIdProto{{Version: 13}}, Graph: &onnx.GraphProto{
		Name:   "means",
		Input:  []*onnx.ValueInfoProto{floats("image", 0, 3, side, side)},
		Output: []*onnx.ValueInfoProto{floats("logits", 0, 3)},
		Node: []*onnx.NodeProto{
			node("Cast", "x", []string{"image"}, integer("to", int64(onnx.TensorProto_FLOAT))),
			meanOver("means", "x", 2, 3),
			node("Identity", "logits", []string{"means"}),
		},
	}}
	for _, change := range changes {
		change(model)
	}
	file, err := proto.Marshal(model)
	if err != nil {
		panic(err)
	}
	return file
}

func reading(input *onnx.ValueInfoProto) func(*onnx.ModelProto) {
	return func(m *onnx.ModelProto) { m.Graph.Input[0] = input }
}

func endingIn(kind string) func(*onnx.ModelProto) {
	return func(m *onnx.ModelProto) { m.Graph.Node[2].OpType = kind }
}

func channelsLast(m *onnx.ModelProto) {
	m.Graph.Input[0] = floats("image", 0, side, side, 3)
	m.Graph.Node[1] = meanOver("means", "x", 1, 2)
}

// batchOfOne writes the size of the batch into the network, as exporters do unless told otherwise.
func batchOfOne(m *onnx.ModelProto) {
	m.Graph.Input[0] = floats("image", 1, 3, side, side)
	m.Graph.Output[0] = floats("logits", 1, 3)
	m.Graph.Node[2] = node("Reshape", "logits", []string{"means", "shape"})
	shape := &onnx.TensorProto{Name: "shape", Dims: []int64{2}, DataType: int32(onnx.TensorProto_INT64), Int64Data: []int64{1, 3}}
	m.Graph.Initializer = append(m.Graph.Initializer, shape)
}

// old lists the weights among the inputs, as the first versions of ONNX ask.
func old(m *onnx.ModelProto) {
	m.IrVersion = 3
	m.OpsetImport[0].Version = 7
	m.Graph.Input = slices.Insert(m.Graph.Input, 0, port("shape", onnx.TensorProto_INT64, 2))
}

func load(t require.TestingT, file []byte, given foreign.Settings, device inference.Device) *expression.Model {
	if given.Labels == nil {
		given.Labels = three
	}
	file, _, err := foreign.Import(file, given, foreign.Settings{})
	require.NoError(t, err)
	model, err := expression.Open(file, device)
	require.NoError(t, err)
	return model
}

// flat returns a face whose crop has one level in each plane.
func flat(levels ...byte) *codecs.Face {
	patch := &codecs.Patch{}
	for _, level := range levels {
		patch.Crop = append(patch.Crop, slices.Repeat([]byte{level}, side*side)...)
	}
	return &codecs.Face{Patch: patch}
}

func softmax(scores ...float64) []float64 {
	sum := 0.0
	for _, score := range scores {
		sum += math.Exp(score - slices.Max(scores))
	}
	var shares []float64
	for _, score := range scores {
		shares = append(shares, math.Exp(score-slices.Max(scores))/sum)
	}
	return shares
}

func TestNetworkGetsThePixelsThatItAsksFor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		levels := rapid.SliceOfN(rapid.Byte(), 3, 3).Draw(t, "levels")
		given := foreign.Settings{
			Colour: rapid.SampledFrom([]string{foreign.RGB, foreign.BGR, foreign.Grey}).Draw(t, "colour"),
			Range:  rapid.Float64Range(0.5, 3).Draw(t, "range"),
			Mean:   rapid.SliceOfN(rapid.Float64Range(-1, 1), 3, 3).Draw(t, "mean"),
			Std:    rapid.SliceOfN(rapid.Float64Range(0.2, 2), 3, 3).Draw(t, "std"),
		}
		face := flat(levels...)
		switch given.Colour {
		case foreign.BGR:
			slices.Reverse(levels)
		case foreign.Grey:
			face = flat(levels[0])
			levels = slices.Repeat(levels[:1], 3)
		}
		var scores []float64
		for c, level := range levels {
			scores = append(scores, (float64(level)/255*given.Range-given.Mean[c])/given.Std[c])
		}
		model := load(t, classifier(), given, inference.CPU)
		defer model.Close()
		require.NoError(t, model.Infer([]*codecs.Face{face}))
		require.InDeltaSlice(t, softmax(scores...), face.Probabilities, 1e-4)
		require.Nil(t, face.Patch, "no pixels go on")
	})
}

func TestEveryFormOfNetworkGivesTheSameAnswer(t *testing.T) {
	kit.SoftwareGPU(t)
	for name, form := range map[string]struct {
		file      []byte
		size      int
		unbatched bool
	}{
		"plain":                {file: classifier()},
		"channels last":        {file: classifier(channelsLast)},
		"half floats":          {file: classifier(reading(port("image", onnx.TensorProto_FLOAT16, 0, 3, side, side)))},
		"all sizes free":       {file: classifier(reading(floats("image", 0, 0, 0, 0))), size: side},
		"own softmax":          {file: classifier(endingIn("Softmax"))},
		"own log softmax":      {file: classifier(endingIn("LogSoftmax"))},
		"batch only declared":  {file: classifier(reading(floats("image", 1, 3, side, side)))},
		"batch of one":         {file: classifier(batchOfOne), unbatched: true},
		"old, with such batch": {file: classifier(batchOfOne, old), unbatched: true},
	} {
		devices := []inference.Device{inference.CPU}
		if name == "plain" || name == "batch of one" {
			devices = append(devices, inference.WebGPU)
		}
		for _, device := range devices {
			t.Run(name+" on "+string(device), func(t *testing.T) {
				model := load(t, form.file, foreign.Settings{Size: form.size}, device)
				defer model.Close()
				require.Equal(t, form.unbatched, model.Imported.Unbatched)
				errs, batches := make([]error, 4), make([][]*codecs.Face, 4)
				var callers sync.WaitGroup
				for i := range batches {
					batches[i] = []*codecs.Face{flat(255, 0, 51), flat(0, 255, 0), flat(0, 0, 0)}
					callers.Go(func() { errs[i] = model.Infer(batches[i]) })
				}
				callers.Wait()
				for i, faces := range batches {
					require.NoError(t, errs[i])
					require.InDeltaSlice(t, softmax(1, 0, 0.2), faces[0].Probabilities, 1e-3)
					require.InDeltaSlice(t, softmax(0, 1, 0), faces[1].Probabilities, 1e-3)
				}
			})
		}
	}
}

func TestLevelsUpTo255(t *testing.T) {
	for file, given := range map[string]foreign.Settings{
		string(classifier(reading(port("image", onnx.TensorProto_UINT8, 0, 3, side, side)))): {},
		string(classifier()): {Mean: []float64{127.5}},
	} {
		model, face := load(t, []byte(file), given, inference.CPU), flat(201, 200, 198)
		require.NoError(t, model.Infer([]*codecs.Face{face}))
		require.InDeltaSlice(t, softmax(201, 200, 198), face.Probabilities, 1e-4)
		require.ErrorContains(t, model.Infer([]*codecs.Face{flat(1)}), "a crop of 64 bytes")
		model.Close()
	}
}

func TestValenceAndArousalAreNoLabels(t *testing.T) {
	file := classifier(func(m *onnx.ModelProto) {
		m.Graph.Node = append(m.Graph.Node, meanOver("Valence", "x", 1, 2, 3), node("Identity", "features", []string{"x"}))
		m.Graph.Output = slices.Insert(m.Graph.Output, 0, floats("features", 0, 3, side, side), floats("Valence", 0))
	})
	model := load(t, file, foreign.Settings{Labels: []string{"arousal", "Sad", "happy"}}, inference.CPU)
	defer model.Close()
	faces := []*codecs.Face{flat(0, 0, 0), flat(51, 255, 0)}
	require.NoError(t, model.Infer(faces))
	require.Equal(t, []string{"sadness", "happiness"}, model.Labels)
	require.InDeltaSlice(t, softmax(1, 0), faces[1].Probabilities, 1e-5)
	require.InDeltaSlice(t, []float64{codecs.Valence: 0.4, codecs.Arousal: 0.2}, faces[1].Affect, 1e-5)
}

func TestRefusalsNameTheirCause(t *testing.T) {
	outside := &onnx.TensorProto{Name: "w", DataLocation: onnx.TensorProto_EXTERNAL}
	holding := func(attribute *onnx.AttributeProto) []byte {
		return classifier(func(m *onnx.ModelProto) { m.Graph.Node[2].Attribute = []*onnx.AttributeProto{attribute} })
	}
	ours, _, err := expression.Read("lbp-svm")
	require.NoError(t, err)
	for _, c := range []struct {
		cause string
		file  []byte
		given foreign.Settings
	}{
		{cause: "not an ONNX file", file: []byte("PK")},
		{cause: "a model of Mien's already", file: ours},
		{cause: "weights in another file", file: classifier(func(m *onnx.ModelProto) { m.Graph.Initializer = []*onnx.TensorProto{outside} })},
		{cause: "weights in another file", file: holding(&onnx.AttributeProto{T: outside})},
		{cause: "weights in another file", file: holding(&onnx.AttributeProto{G: &onnx.GraphProto{Initializer: []*onnx.TensorProto{outside}}})},
		{cause: `custom operator "acme.Identity"`, file: classifier(func(m *onnx.ModelProto) { m.Graph.Node[2].Domain = "acme" })},
		{cause: "custom operators as functions", file: classifier(func(m *onnx.ModelProto) { m.Functions = []*onnx.FunctionProto{{}} })},
		{cause: `the operator "Loop"`, file: holding(&onnx.AttributeProto{G: &onnx.GraphProto{Node: []*onnx.NodeProto{{OpType: "Loop"}}}})},
		{cause: "Smile", file: classifier(endingIn("Smile"))},
		{cause: "not a number", file: classifier(endingIn("Log"))},
		{cause: "it has 2 inputs", file: classifier(func(m *onnx.ModelProto) { m.Graph.Input = append(m.Graph.Input, floats("mask", 1)) })},
		{cause: "the type INT64", file: classifier(reading(port("image", onnx.TensorProto_INT64, 0, 3, side, side)))},
		{cause: "has 2 dimensions", file: classifier(reading(floats("image", 0, 136)))},
		{cause: "1 or 3 channels", file: classifier(reading(floats("image", 0, 4, side, side)))},
		{cause: "96×112 pixels", file: classifier(reading(floats("image", 0, 3, 112, 96)))},
		{cause: "give --size", file: classifier(reading(floats("image", 0, 3, 0, 0)))},
		{cause: "8 to 512 pixels", file: classifier(reading(floats("image", 0, 3, 1<<20, 1<<20)))},
		{cause: "--colour must be grey", file: classifier(reading(floats("image", 0, 1, side, side))), given: foreign.Settings{Colour: "rgb"}},
		{cause: "images of 8 pixels, and not of 224", given: foreign.Settings{Size: 224}},
		{cause: "give --labels", given: foreign.Settings{Labels: []string{}}},
		{cause: `2 labels, and no output with as many scores: "logits" has 3`, given: foreign.Settings{Labels: three[:2]}},
		{cause: "happiness is named twice", given: foreign.Settings{Labels: []string{"happy", "Happiness", "sad"}}},
		{cause: "cannot be a label", given: foreign.Settings{Labels: []string{"a", " ", "c"}}},
		{cause: "2 to 1024 labels", given: foreign.Settings{Labels: []string{"a", "valence", "arousal"}}},
		{cause: "--colour must be rgb", given: foreign.Settings{Colour: "yuv"}},
		{cause: "one for each channel", given: foreign.Settings{Mean: []float64{0, 0}}},
		{cause: "above 0", given: foreign.Settings{Std: []float64{0}}},
		{cause: "must be numbers", given: foreign.Settings{Mean: []float64{math.NaN()}}},
		{cause: "takes the place of", given: foreign.Settings{Standardise: true, Range: 1}},
		{cause: "arcface or fer2013", given: foreign.Settings{Framing: "tight"}},
		{cause: "margin must be from", given: foreign.Settings{Margin: new(-0.5)}},
	} {
		if c.file == nil {
			c.file = classifier()
		}
		_, _, err := foreign.Import(c.file, c.given, foreign.Settings{Labels: three})
		require.ErrorContains(t, err, c.cause)
	}
}

func FuzzImport(f *testing.F) {
	f.Add(classifier())
	f.Add(classifier(batchOfOne, old))
	f.Fuzz(func(t *testing.T, file []byte) {
		if model, _, err := foreign.Import(file, foreign.Settings{Labels: three}, foreign.Settings{}); err == nil {
			_, err := expression.ReadCard(model)
			require.NoError(t, err)
		}
	})
}
