package codecs

import (
	"cmp"
	"slices"
	"strings"
)

// spellings has Mien's word for each other usual spelling of an expression.
var spellings = map[string]string{
	"afraid":       "fear",
	"angry":        "anger",
	"contemptuous": "contempt",
	"disgusted":    "disgust",
	"fearful":      "fear",
	"happy":        "happiness",
	"sad":          "sadness",
	"scared":       "fear",
	"surprised":    "surprise",
}

// UsualLabel returns a label in lower case, and with Mien's word for an expression: sadness for Sad.
func UsualLabel(label string) string {
	label = strings.ToLower(label)
	return cmp.Or(spellings[label], label)
}

// LabelIndex returns the place of a label among others, however each is spelt, or -1.
func LabelIndex(labels []string, label string) int {
	if i := slices.Index(labels, label); i >= 0 {
		return i
	}
	return slices.IndexFunc(labels, func(other string) bool { return UsualLabel(other) == UsualLabel(label) })
}
