package expression

import (
	"slices"

	"mien/codecs"
	"mien/models/inference"
	"mien/models/nn"
)

// Features computes what an SVM reads of a face. It is safe for concurrent use.
type Features struct {
	model  *Model
	length int
}

// OpenFeatures loads the layers of an SVM's network that come before its margins.
func OpenFeatures(n *Network) (f Features, err error) {
	last := slices.IndexFunc(n.Layers, func(l *nn.Layer) bool { return slices.Equal(l.In, n.Features) && l.Op == nn.Join })
	front := nn.Graph{Layers: n.Layers[:last+1], Outputs: []nn.Output{{Name: output, Layer: n.Layers[last]}}}
	f = Features{&Model{}, n.Layers[last].C}
	if f.model.Describer, err = NewDescriber(n.Card); err == nil {
		f.model.session, err = inference.Open(front.ONNX(), inference.CPU, n.Card.Descriptors, []string{output})
	}
	return f, err
}

// Of returns the features of an aligned face.
func (f Features) Of(face codecs.Plane) ([]float32, error) {
	inputs, err := f.model.Describe(face)
	if err != nil {
		return nil, err
	}
	features, err := f.model.run([][]float32{inputs}, f.length)
	return features.Data, err
}

// Close frees the layers.
func (f Features) Close() { f.model.Close() }
