package files

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"mien/codecs"
	"mien/sinks/results"
)

// store is the parts and manifests of all outputs, with the state that describes them. One goroutine
// uses it at a time. After an error its state is not to be trusted, but what it left on disk is.
type store struct {
	outputs []Output
	// home holds the journals and the state.
	home     Output
	run      codecs.Run
	manifest results.Manifest
	log      *slog.Logger
	state    state
}

// open takes up what the folders hold: it rolls the journals that are left, and holds the state to the parts.
func (s *store) open(existing Existing) error {
	admit := func() error { return s.admit(existing) }
	for _, step := range []func() error{s.clearScratch, s.load, s.compareParts, s.recover, admit, s.check, s.begin} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// overwrite deletes what Mien wrote to the folders, and begins anew.
func (s *store) overwrite() error {
	for _, o := range s.outputs {
		if err := o.clear(); err != nil {
			return err
		}
	}
	if err := s.clearScratch(); err != nil {
		return err
	}
	s.state = newState(len(s.outputs))
	return s.begin()
}

func (s *store) clearScratch() error {
	for _, o := range s.outputs {
		if err := errors.Join(os.RemoveAll(o.scratch()), os.Mkdir(o.scratch(), 0o777)); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) save() error { return writeJSON(s.home.state(), s.state, s.home.scratch()) }

// load reads the state, and makes sure that no folder will mix formats.
func (s *store) load() error {
	if err := s.dropEmptied(); err != nil {
		return err
	}
	for i, o := range s.outputs {
		stored, err := readState(o.state())
		if errors.Is(err, errStateDamaged) {
			s.log.Warn("the folder's state is damaged, and is made again from the tables", "file", o.state())
		} else if err != nil {
			return err
		}
		parts, partsErr := results.Parts(o.Dir, "")
		journals, journalsErr := results.Journals(o.Dir)
		if err := errors.Join(partsErr, journalsErr); err != nil {
			return err
		}
		if len(parts) > 0 {
			stored.Type = parts[0].Format()
		}
		switch {
		case len(parts)+len(journals) == 0:
		case stored.Type != o.Format && stored.Type != "":
			return fmt.Errorf("%s holds results as %s: add --overwrite to replace them, keep to that format, or %w",
				o.Dir, stored.Type, ErrTaken)
		case i > 0 && stored.Rolled+len(journals) > 0:
			return fmt.Errorf("%s holds the record of its own results: make it the first sink that has a dir, or %w",
				o.Dir, ErrTaken)
		}
		if i == 0 {
			s.state = stored
		}
	}
	return nil
}

// dropEmptied deletes the journals too if all that could be seen in the folders was deleted, as by
// rm -rf out/*. A run writes its manifest before its first journal, so no crash looks like that.
func (s *store) dropEmptied() error {
	parts, partsErr := s.parts()
	manifests, manifestsErr := results.ManifestPaths(s.home.Dir)
	journals, journalsErr := results.Journals(s.home.Dir)
	if err := errors.Join(partsErr, manifestsErr, journalsErr); err != nil {
		return err
	}
	if len(parts)+len(manifests) > 0 || len(journals) == 0 {
		return nil
	}
	s.log.Warn("the folder was emptied, so the rows that were left in its journal are deleted too", "folder", s.home.Dir)
	return remove(journals...)
}

// parts lists those of all outputs.
func (s *store) parts() (all []results.Part, err error) {
	for _, o := range s.outputs {
		parts, err := results.Parts(o.Dir, "")
		if err != nil {
			return nil, err
		}
		all = append(all, parts...)
	}
	return all, nil
}

// admit refuses to add to results that this run does not carry on. Folders with no parts are as good as new.
func (s *store) admit(existing Existing) error {
	empty := true
	for _, o := range s.outputs {
		parts, err := results.Parts(o.Dir, "")
		if err != nil {
			return err
		}
		if len(parts) == 0 {
			continue
		}
		empty = false
		if err := s.admitTo(o, existing); err != nil {
			return err
		}
	}
	if empty {
		rolled := s.state.Rolled
		s.state = newState(len(s.outputs))
		s.state.Rolled = rolled
	}
	return nil
}

func (s *store) admitTo(o Output, existing Existing) error {
	if existing == Refuse {
		return fmt.Errorf("%s already holds results: add --overwrite to replace them, --resume to carry on, or %w",
			o.Dir, ErrTaken)
	}
	labels, settings, err := s.madeWith(o)
	if err != nil {
		return err
	}
	if labels != nil && !slices.Equal(labels, s.run.Labels) {
		return fmt.Errorf("%s holds results with the labels %v, and this model has %v: %w",
			o.Dir, labels, s.run.Labels, ErrTaken)
	}
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if settings[name] != s.manifest.Settings[name] {
			changed = append(changed, fmt.Sprintf("%s was %q and is %q", name, settings[name], s.manifest.Settings[name]))
		}
	}
	if existing == Resume && changed != nil {
		return fmt.Errorf("%s holds results from other settings (%s): resume with those, or %w",
			o.Dir, strings.Join(changed, "; "), ErrTaken)
	}
	return nil
}

// madeWith returns the labels of an output's parts, and the settings of its last run, as far as they
// are known. Where the state is in doubt, the parts and the latest manifest come before it.
func (s *store) madeWith(o Output) (labels []string, settings map[string]string, err error) {
	labels = s.state.Labels
	settings = s.state.Settings
	if s.state.CheckFrom == 0 {
		return labels, settings, nil
	}
	folder, err := results.Open(o.Dir)
	if err != nil {
		return nil, nil, err
	}
	if folder.Run.Labels != nil {
		labels = folder.Run.Labels
	}
	_, latest, _ := folder.Inputs() // A manifest that cannot be read tells nothing.
	if latest.Run > s.state.Run.ID {
		settings = latest.Settings
	}
	return labels, settings, nil
}

// begin records the run, before any journal of it.
func (s *store) begin() error {
	fillPaths(s.home, s.state.Streams)
	s.state.Run = storedRun{ID: s.run.ID, Labels: s.run.Labels, Models: s.run.Models, Descriptors: s.run.Descriptors}
	s.state.Type = s.home.Format
	s.state.Settings = s.manifest.Settings
	s.state.Labels = s.run.Labels
	s.state.Lost = false // The streams go on from the positions that are left.
	if err := s.save(); err != nil {
		return err
	}
	return s.writeManifest(time.Time{})
}
