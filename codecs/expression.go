package codecs

import "math"

func expressionColumns(labels []string) []Column {
	probability := func(name, doc string, pick func(Floats) int) Column {
		return single(name, "", doc, func(r row) (float32, bool) {
			if p := r.face().Probabilities; len(p) == len(labels) {
				return p[pick(p)], true
			}
			return 0, false
		})
	}
	columns := []Column{
		text("emotion", "This frame's most probable expression, unsmoothed.", func(r row) string {
			if p := r.face().Probabilities; len(p) == len(labels) {
				return labels[p.Top()]
			}
			return ""
		}),
		probability("confidence", "The probability of `emotion`.", Floats.Top),
	}
	for i, label := range labels {
		columns = append(columns, probability("p_"+label, "The probability of "+label+".", func(Floats) int { return i }))
	}
	return append(columns, arousal())
}

// The places in a face's Affect. A model that gives only one of the two leaves NaN in the other.
const (
	Valence = iota
	Arousal
)

// affect returns the value at a place in the face's Affect, if its model gave one.
func (f *Face) affect(place int) (float32, bool) {
	if place >= len(f.Affect) || math.IsNaN(float64(f.Affect[place])) {
		return 0, false
	}
	return f.Affect[place], true
}

// poles returns the place of happiness among labels, and those of the unpleasant expressions.
func poles(labels []string) (happiness int, unpleasant []int) {
	for _, label := range []string{"sadness", "anger", "disgust", "fear", "contempt"} {
		if i := LabelIndex(labels, label); i >= 0 {
			unpleasant = append(unpleasant, i)
		}
	}
	return LabelIndex(labels, "happiness"), unpleasant
}

// DerivesValence reports whether valence follows from the probabilities of these labels.
func DerivesValence(labels []string) bool {
	happiness, unpleasant := poles(labels)
	return happiness >= 0 && unpleasant != nil
}

// ValenceOf returns a face's valence, if it has one.
type ValenceOf func(f *Face) (valence float32, known bool)

// ValenceFor returns the ValenceOf for a model with these labels.
func ValenceFor(labels []string) ValenceOf {
	happiness, unpleasant := poles(labels)
	derived := DerivesValence(labels)
	return func(f *Face) (float32, bool) {
		if own, given := f.affect(Valence); given {
			return own, true
		}
		p := f.Probabilities
		if len(p) != len(labels) || !derived {
			return 0, false
		}
		var worst float32
		for _, i := range unpleasant {
			worst = max(worst, p[i])
		}
		return p[happiness] - worst, true
	}
}

func valence(labels []string) Column {
	const doc = "Derived, not measured: `p_happiness` less the highest of sadness, anger, disgust, fear and contempt. " +
		"An imported model may give its own."
	valenceOf := ValenceFor(labels)
	return single("valence", "", doc, func(r row) (float32, bool) { return valenceOf(r.face()) })
}

func arousal() Column {
	return single("arousal", "", "Only from an imported model that gives it.", func(r row) (float32, bool) {
		return r.face().affect(Arousal)
	})
}
