package foreign

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mien/codecs"
	"mien/codecs/sheet"
	"mien/models/expression"
	"mien/models/nn"
)

// answer says how a network's outputs become a model's.
type answer struct {
	labels, affect []string
	// outputs and order are the wrapper's.
	outputs []nn.Vector
	order   []int
}

// usualLabel returns a label as a model has it.
func usualLabel(label string) string { return codecs.UsualLabel(sheet.Key(label)) }

// readOutputs finds the scores for some labels, and any valence and arousal: among those labels, or as
// outputs of their own.
func readOutputs(ports []nn.Port, labels []string) (a answer, err error) {
	// names has one for each value of the outputs.
	names, err := usualLabels(labels)
	if err != nil {
		return a, err
	}
	a.outputs = make([]nn.Vector, 1)
	var others []nn.Port
	for _, port := range ports {
		name := strings.ToLower(port.Name)
		if slices.Contains(expression.Affects, name) && !slices.Contains(names, name) {
			a.outputs = append(a.outputs, nn.Vector{Name: port.Name, Length: 1})
			names = append(names, name)
		} else {
			others = append(others, port)
		}
	}
	if a.outputs[0], err = findScores(others, len(labels)); err != nil {
		return a, err
	}
	for i, name := range names {
		if !slices.Contains(expression.Affects, name) {
			a.labels = append(a.labels, name)
			a.order = append(a.order, i)
		}
	}
	for _, name := range expression.Affects {
		if i := slices.Index(names, name); i >= 0 {
			a.affect = append(a.affect, name)
			a.order = append(a.order, i)
		}
	}
	return a, nil
}

func usualLabels(labels []string) (usual []string, err error) {
	if len(labels) == 0 {
		return nil, errors.New("nothing names its labels: give --labels, in the order of its scores")
	}
	for _, label := range labels {
		name := usualLabel(label)
		switch {
		case name == "" || !utf8.ValidString(label) || strings.ContainsFunc(name, unicode.IsControl):
			return nil, fmt.Errorf("%q cannot be a label", label)
		case slices.Contains(usual, name):
			return nil, fmt.Errorf("the label %s is named twice", name)
		}
		usual = append(usual, name)
	}
	return usual, nil
}

// findScores returns the first output that has a value for each label, or else the first of unknown length.
func findScores(ports []nn.Port, labels int) (nn.Vector, error) {
	for _, wanted := range []int{labels, 0} {
		if i := slices.IndexFunc(ports, func(p nn.Port) bool { return length(p) == wanted }); i >= 0 {
			return nn.Vector{Name: ports[i].Name, Length: labels}, nil
		}
	}
	var has []string
	for _, port := range ports {
		has = append(has, fmt.Sprintf("%.40q has %d values", port.Name, length(port)))
	}
	return nn.Vector{}, fmt.Errorf("there are %d labels, and no output with as many scores: %s", labels, strings.Join(has, ", "))
}

// length counts an output's values for one face, and is 0 if the file does not tell.
func length(output nn.Port) int {
	if len(output.Dims) < 2 {
		return 0
	}
	n := 1
	for _, size := range output.Dims[1:] {
		n *= size
	}
	return n
}
