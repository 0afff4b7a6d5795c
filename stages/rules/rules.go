// Package rules says when a rule holds. A rule is a condition on a zone, such as people >= 3, that must last.
package rules

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"mien/codecs"
)

// Rule has a rule's keys. Folders store a digest of its JSON.
type Rule struct {
	Name   string        `yaml:"name" json:"name" required:"true" doc:"Any text; the rule column."`
	Camera string        `yaml:"camera" json:"camera" doc:"The name of the source that it watches. By default every source."`
	Zone   string        `yaml:"zone" json:"zone" doc:"The name of the area that it watches. By default the whole view."`
	When   string        `yaml:"when" json:"when" required:"true" doc:"A condition on people, usable, attention, valence, p_LABEL and up, as in people >= 3."`
	For    time.Duration `yaml:"for" json:"for" min:"0s" max:"1d" doc:"How long the condition must be true for the rule to start."`
	Clear  time.Duration `yaml:"clear" json:"clear" default:"3s" min:"0s" max:"1d" doc:"How long it must be false for the rule to end."`
}

// Watches reports whether the rule is about a stream, which has these zones.
func (r Rule) Watches(stream string, zones []string) bool {
	return (r.Camera == "" || r.Camera == stream) && (r.Zone == "" || slices.Contains(zones, r.Zone))
}

// Values are what a condition sees. A number that is not known is NaN, for which only != is true.
type Values map[string]any

// ValuesOf returns those of a zone, for a model with these labels.
func ValuesOf(p codecs.Presence, up bool, labels []string) Values {
	unknown := math.NaN()
	values := Values{"up": up, "people": unknown, "usable": unknown, "attention": unknown, "valence": unknown}
	if !p.Unknown {
		values["people"] = float64(p.People)
		values["usable"] = float64(p.Usable)
	}
	if p.People > 0 {
		values["attention"] = float64(p.Attention)
	}
	if p.Valence != nil {
		values["valence"] = float64(*p.Valence)
	}
	for i, label := range labels {
		values["p_"+label] = unknown
		if i < len(p.Means) {
			values["p_"+label] = float64(p.Means[i])
		}
	}
	return values
}

// Compiled is a rule that is ready to run. It is safe for concurrent use.
type Compiled struct {
	Rule
	condition *vm.Program
}

// Compile checks a rule's condition, for a model with these labels.
func Compile(r Rule, labels []string) (Compiled, error) {
	const longest = 1000
	if len(r.When) > longest {
		return Compiled{}, fmt.Errorf("is longer than the limit of %d characters", longest)
	}
	values := ValuesOf(codecs.Presence{}, true, labels)
	condition, err := expr.Compile(r.When, expr.Env(map[string]any(values)), expr.AsBool(), expr.DisableAllBuiltins())
	if err == nil {
		_, err = expr.Run(condition, map[string]any(values))
	}
	if located, ok := errors.AsType[*file.Error](err); ok {
		err = fmt.Errorf("%s, at character %d", located.Message, located.Column+1)
	}
	if err != nil {
		names := strings.Join(slices.Sorted(maps.Keys(values)), ", ")
		return Compiled{}, fmt.Errorf(`must be a condition such as "people >= 3 and valence < 0" (%w); it can use %s`, err, names)
	}
	return Compiled{r, condition}, nil
}

// Watch follows a rule through one stream.
type Watch struct {
	Compiled
	Holds bool
	// against is the seconds for which the condition has said otherwise than Holds.
	against float64
	// differed is set if it did so at the last step too.
	differed bool
}

// Step takes the values so many seconds after the last, and reports whether Holds has changed.
//
// A moment of agreement does not undo a long wait, as when one of three people in a queue looks away. It
// counts four times as much as the time waited, so a condition that comes and goes changes nothing.
func (w *Watch) Step(values Values, seconds float64) (changed bool) {
	const setback = 4
	result, _ := expr.Run(w.condition, map[string]any(values)) // One that fails is not true.
	differs := (result == true) != w.Holds
	switch {
	case !differs:
		w.against = max(w.against-setback*seconds, 0)
	case w.differed: // Otherwise nothing is known of the time since the last step.
		w.against += seconds
	}
	w.differed = differs
	wait := w.For
	if w.Holds {
		wait = w.Clear
	}
	if !differs || w.against < wait.Seconds()-1e-6 {
		return false
	}
	*w = Watch{Compiled: w.Compiled, Holds: !w.Holds}
	return true
}
