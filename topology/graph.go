package topology

import (
	"fmt"
	"strings"
	"unicode"

	"mien/stages/decode"
	"mien/stages/detect"
	"mien/topology/link"
	"mien/topology/spec"
)

// Graph draws a topology's sources, stages, subjects and sinks as a Mermaid flowchart.
func Graph(s *spec.Spec) string {
	var chart strings.Builder
	chart.WriteString("flowchart LR\n")
	for i, source := range s.Sources {
		fmt.Fprintf(&chart, "  source%d([%s]) --> %s\n", i, label(source.Name), decode.Name)
	}
	pictures := link.Queue{Stage: detect.Name, Partition: ">"}
	fmt.Fprintf(&chart, "  %s -->|%s| %s\n", decode.Name, label(pictures.Subject(s.Name)), detect.Name)

	arrow := "-->"
	if s.NATS != "" {
		arrow = "==>" // through the broker
	}
	for from := detect.Name; from != Sinks; from = routeAfter(from).Stage {
		queue := link.Queue{Stage: routeAfter(from).Stage}
		if routeAfter(from).Ordered {
			queue.Partition = "*"
		}
		fmt.Fprintf(&chart, "  %s %s|%s| %s\n", from, arrow, label(queue.Subject(s.Name)), queue.Stage)
	}
	for i, sink := range s.Sinks {
		fmt.Fprintf(&chart, "  %s --> sink%d[(%s)]\n", Sinks, i, label(sink.Type+": "+sink.Shown))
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
