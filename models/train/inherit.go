package train

import (
	"fmt"
	"slices"

	"mien/codecs"
	"mien/models/backbone"
	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/nn"
)

// FewFaces is the number of training faces below which training all of a network makes it forget more than it learns.
const FewFaces = 5000

// MethodFrom names the method that suits a set, for a run that starts from a model with these labels.
func MethodFrom(labels []string, set *dataset.Set) string {
	isNew := func(label string) bool { return codecs.LabelIndex(labels, label) < 0 }
	switch {
	case len(set.Train) >= FewFaces:
		return Usual
	case slices.ContainsFunc(set.Labels, isNew):
		return Relabel
	}
	return Tune
}

// inherit takes the weights of another model: for an SVM its backbone, and else all but those of the
// labels that it lacks.
func (t *trainer) inherit() error {
	file, card, err := expression.Read(t.From)
	if err != nil {
		return err
	}
	isSVM := expression.IsSVM(t.Model)
	if !isSVM && card.Name != t.Model {
		if file, err = t.transplant(file, card); err != nil {
			return err
		}
	}
	body := nn.Graph{Layers: slices.DeleteFunc(bodyOf(t.network).Layers, func(l *nn.Layer) bool {
		return isSVM && backbone.Key(l.Params[0]) == ""
	})}
	missing, err := body.Restore(file)
	if err == nil && !isSVM && len(missing) == 0 {
		missing, err = t.inheritHeads(file, card.Labels)
	}
	if err == nil && (len(missing) > 0 || len(body.Layers) == 0) {
		return t.mismatch(card)
	}
	return err
}

func (t *trainer) mismatch(from expression.Card) error {
	return fmt.Errorf("%s cannot start from %s, which is a %s with %v: "+
		"--from takes a network that begins with layers of the same sizes, or for an SVM one with its backbone",
		t.Model, t.From, from.Name, from.Options)
}

// transplant moves the weights in another network's file into a file of the network in training. The layers
// are paired in order, and the last layers with each other.
func (t *trainer) transplant(file []byte, card expression.Card) ([]byte, error) {
	donor, err := expression.New(card.Design)
	if err != nil {
		return nil, err
	}
	missing, err := donor.Restore(file)
	if err != nil {
		return nil, err
	}
	design := t.network.Card.Design
	design.Labels = card.Labels
	recipient, err := expression.New(design)
	if err != nil {
		return nil, err
	}

	ours := bodyOf(recipient).Params()
	theirs := bodyOf(donor).Params()
	if len(missing) > 0 || len(theirs) < len(ours) {
		return nil, t.mismatch(card)
	}
	theirs = slices.Concat(theirs[:len(ours)], donor.Outputs[0].Layer.Params)
	ours = slices.Concat(ours, recipient.Outputs[0].Layer.Params)
	if !slices.EqualFunc(ours, theirs, func(a, b *nn.Param) bool { return slices.Equal(a.Dims, b.Dims) }) {
		return nil, t.mismatch(card)
	}
	for i, p := range ours {
		copy(p.Data, theirs[i].Data)
	}
	return recipient.ONNX(), nil
}

// bodyOf returns the layers that have parameters, other than the heads.
func bodyOf(network *expression.Network) *nn.Graph {
	return &nn.Graph{Layers: slices.DeleteFunc(slices.Clone(network.Layers), func(l *nn.Layer) bool {
		isHead := slices.ContainsFunc(network.Heads, func(h expression.Head) bool { return h.Logits == l })
		return isHead || len(l.Params) == 0
	})}
}

// inheritHeads gives each label the weights that it has in a file with these labels. It returns the
// parameters that the file lacks.
func (t *trainer) inheritHeads(file []byte, labels []string) (missing []*nn.Param, err error) {
	var ours []*nn.Param
	theirs := &nn.Layer{}
	for _, head := range t.network.Heads {
		for _, p := range head.Logits.Params {
			ours = append(ours, p)
			theirs.Params = append(theirs.Params, &nn.Param{Name: p.Name, Data: make([]float32, len(p.Data)/p.Dims[0]*len(labels))})
		}
	}
	missing, err = (&nn.Graph{Layers: []*nn.Layer{theirs}}).Restore(file)
	for i, p := range ours {
		each := len(p.Data) / p.Dims[0]
		for to, label := range t.Data.Labels {
			if from := codecs.LabelIndex(labels, label); from >= 0 {
				copy(p.Data[to*each:][:each], theirs.Params[i].Data[from*each:])
			}
		}
	}
	return missing, err
}
