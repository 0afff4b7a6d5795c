package spec

import (
	"fmt"
	"maps"
	"slices"

	"mien/stages/rules"
	"mien/stages/temporal"
)

// checkRules compiles the rules for a model with these labels, and gives them to the stage that runs them.
func (r *reader) checkRules(s *Spec, labels []string) {
	stage := SettingsOf[temporal.Settings](&s.Stages)
	for i, rule := range s.Rules {
		path := fmt.Sprintf("rules[%d]", i)
		r.checkPlace(rule, s.Sources, path)
		twin := func(other rules.Rule) bool {
			return other.Name == rule.Name && (other.Camera == rule.Camera || other.Camera == "" || rule.Camera == "")
		}
		if other := slices.IndexFunc(s.Rules[:i], twin); other >= 0 {
			r.fail(path+".name", "is also the name of rules[%d], and one camera may have both", other)
		}
		compiled, err := rules.Compile(rule, labels)
		if err != nil {
			r.fail(path+".when", "%v", err)
		}
		stage.Rules = append(stage.Rules, compiled)
	}
}

// checkPlace refuses a rule that watches no source.
func (r *reader) checkPlace(rule rules.Rule, sources []Source, path string) {
	named := func(s Source) bool { return s.Name == rule.Camera }
	watched := func(s Source) bool { return rule.Watches(s.Name, slices.Collect(maps.Keys(s.Zones.Areas))) }
	switch {
	case rule.Camera != "" && !slices.ContainsFunc(sources, named):
		r.fail(path+".camera", "is not the name of a source")
	case rule.Zone != "" && !slices.ContainsFunc(sources, watched):
		r.fail(path+".zone", "is not among the zones.areas of a source that the rule watches")
	}
}
