package topology

import (
	"log/slog"
	"strings"

	"mien/models/expression"
	"mien/sinks/files"
	"mien/sinks/results"
	"mien/stages"
	"mien/stages/infer"
	"mien/topology/spec"
)

// KeepStoredModel is for a run that adds files to a folder, and names no model. It takes the built-in model
// of the folder's last run, so that a study's recordings stay comparable when the default changes. The
// workers of a cluster do not all see the folder, and so must name the model.
func KeepStoredModel(s *spec.Spec, log *slog.Logger) {
	settings := spec.SettingsOf[infer.Settings](&s.Stages)
	if _, recordings := s.Split(); settings.Model != "" || s.NATS != "" || len(recordings) == 0 {
		return
	}
	for _, sink := range s.Sinks {
		if folder, ok := sink.Settings.(*files.Settings); ok {
			_, last, _ := (&results.Folder{Dir: string(folder.Dir)}).Inputs() // With no manifest, the default serves.
			if name := builtInName(last.Settings["model"]); name != "" && name != expression.Default {
				log.Info("using the model that the folder's results come from", "model", name)
				settings.Model = name
			}
			return
		}
	}
}

// builtInName returns the name of the built-in model that a manifest describes, or "" if there is none. A model
// that a user has trained has its network's name too, and so the digest decides.
func builtInName(described string) string {
	name, _, _ := strings.Cut(described, " ")
	if !expression.BuiltIn(name) {
		return ""
	}
	plan, err := stages.NewPlan(name)
	if err != nil || plan.Model.String() != described {
		return ""
	}
	return name
}
