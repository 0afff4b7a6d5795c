package topology

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"mien/topology/link"
	"mien/topology/spec"
)

// Graph draws a topology's sources, stages, subjects and sinks as a Mermaid flowchart.
func Graph(s *spec.Spec) string {
	var chart strings.Builder
	chart.WriteString("flowchart LR\n")
	for i, source := range s.Sources {
		fmt.Fprintf(&chart, "  source%d([%s]) --> %s\n", i, label(source.Name), Decode)
	}
	for i, stage := range Stages[1:] {
		queue := link.Queue{Stage: stage, Partition: map[string]string{Detect: ">", Temporal: "*"}[stage]}
		arrow := "-->"
		if s.NATS != "" && stage != Detect {
			arrow = "==>" // through the broker
		}
		fmt.Fprintf(&chart, "  %s %s|%s| %s\n", Stages[i], arrow, label(queue.Subject(s.Name)), stage)
	}
	for i, sink := range s.Sinks {
		place := cmp.Or(map[string]string{spec.NATS: link.RowsSubject(s.Name, "*"), spec.Flight: sink.Address}[sink.Type], string(sink.Dir))
		fmt.Fprintf(&chart, "  %s --> sink%d[(%s)]\n", Sinks, i, label(sink.Type+": "+place))
	}
	return chart.String()
}

// label quotes text, with a character code for whatever Mermaid or HTML might act on.
func label(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .-/", r) {
			quoted.WriteRune(r)
		} else {
			fmt.Fprintf(&quoted, "#%d;", r)
		}
	}
	return `"` + quoted.String() + `"`
}
