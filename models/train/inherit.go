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
	body := nn.Graph{Layers: slices.DeleteFunc(t.body().Layers, func(l *nn.Layer) bool {
		return isSVM && backbone.Key(l.Params[0]) == ""
	})}
	missing, err := body.Restore(file)
	if err == nil && !isSVM && card.Name == t.Model && len(missing) == 0 {
		missing, err = t.inheritHeads(file, card.Labels)
	}
	if err == nil && (len(missing) > 0 || len(body.Layers) == 0 || !isSVM && card.Name != t.Model) {
		return fmt.Errorf("%s cannot start from %s, which is a %s with %v: --from takes the same network, or for an SVM one with its backbone",
			t.Model, t.From, card.Name, card.Options)
	}
	return err
}

// body returns the layers that have parameters, other than the heads.
func (t *trainer) body() *nn.Graph {
	return &nn.Graph{Layers: slices.DeleteFunc(slices.Clone(t.network.Layers), func(l *nn.Layer) bool {
		isHead := slices.ContainsFunc(t.network.Heads, func(h expression.Head) bool { return h.Logits == l })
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
