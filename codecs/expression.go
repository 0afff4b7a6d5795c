package codecs

import "slices"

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
	return columns
}

func valence(labels []string) Column {
	happiness, negative := slices.Index(labels, "happiness"), []int(nil)
	for i, label := range labels {
		if slices.Contains([]string{"sadness", "anger", "disgust", "fear", "contempt"}, label) {
			negative = append(negative, i)
		}
	}
	const doc = "Derived, not measured: `p_happiness` less the highest of sadness, anger, disgust, fear and contempt."
	return single("valence", "", doc, func(r row) (float32, bool) {
		p, worst := r.face().Probabilities, float32(0)
		if len(p) != len(labels) || happiness < 0 || negative == nil {
			return 0, false
		}
		for _, i := range negative {
			worst = max(worst, p[i])
		}
		return p[happiness] - worst, true
	})
}
