package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mien/sinks/destination"
	"mien/sinks/format"
	"mien/sinks/results"
	"mien/sinks/study"
)

// studyTables write the tables of a study, by their names.
var studyTables = map[string]func(*study.Study, io.Writer, format.Format) error{
	"trials":        (*study.Study).Write,
	"courses":       (*study.Study).WriteCourses,
	"group":         (*study.Study).WriteGroup,
	"group-courses": (*study.Study).WriteCurves,
}

// tableChoice is the flags that choose the table to write.
type tableChoice struct {
	Table string        `yaml:"table" default:"trials" oneof:"trials courses group group-courses"`
	Every time.Duration `yaml:"every" min:"1s"`
}

func summarizeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "summarize DIR",
		Short: "Write a study's table, or cameras' figures by the hour or the day",
		Long: `Write a study's table: time-weighted means, peaks, episode counts and the usable share. Each person who is in
view long enough is a participant, unless --participants says otherwise. Standard error says which tracks were used.

The --events sheet has the columns stimulus, onset, and offset or duration, in seconds or as M:SS, and optionally
recording or participant. BIDS and PsychoPy logs are read as they are. Each mean then also comes as its change
from the baseline before the onset. Other columns are carried through.

The --participants sheet has the columns participant and recording, and optionally person, track, or x, y,
w and h for a region in pixels, and clock_offset.

With --every, write cameras' visits, dwell, attention and mood instead, for each period, camera and zone.`,
		Example: `  mien summarize results
  mien summarize results --events events.csv -o trials.csv
  mien summarize results --events logs --column onset=image.started --table group --by Condition
  mien summarize results --every 1h --from yesterday --to today`,
	}
	output := outputFlags(command, destination.Study, "",
		"the `file` to write: .csv, .parquet, .arrow or .jsonl (default CSV on standard output)")
	design, chosen := designFlags(command), tableChoice{Table: "trials"}
	command.Flags().Var(flagFor(&chosen, "table"), "table", "the study's table, by `name`: trials, courses, group or group-courses")
	command.Flags().Var(flagFor(&chosen, "every"), "every", "sum cameras up by periods of this `length`, such as 15m, 1h or 1d")
	return onSelection(command, func(folder *results.Folder) error {
		if err := chosen.check(command); err != nil {
			return err
		}
		output.Path = cmp.Or(output.Path, destination.Stdout)
		if err := checkOutputOf(folder, output, design.Sheets()...); err != nil {
			return err
		}
		kind := cmp.Or(format.Format(strings.TrimPrefix(output.Extension(), ".")), format.CSV)
		if chosen.Every > 0 {
			figures, err := readFigures(folder, chosen.Every)
			if err != nil {
				return err
			}
			return failed(output.Write(func(file *os.File) error { return study.WriteFigures(file, kind, folder, figures) }))
		}
		design.Courses = strings.HasSuffix(chosen.Table, "courses")
		s, err := readStudy(folder, *design)
		if err != nil {
			return err
		}
		return failed(output.Write(func(file *os.File) error { return studyTables[chosen.Table](s, file, kind) }))
	})
}

// check refuses a flag that the chosen table would pass over.
func (s tableChoice) check(command *cobra.Command) error {
	given := command.Flags().Changed
	if s.Every > 0 {
		for _, name := range strings.Fields("table events participants column time-unit clock-offset trial-length baseline bin by") {
			if given(name) {
				return fmt.Errorf("--every sums up cameras, and takes no --%s", name)
			}
		}
		if err := results.CheckEvery(s.Every); err != nil {
			return fmt.Errorf("--every %w", err)
		}
	}
	for _, name := range []string{"time-unit", "clock-offset", "trial-length"} {
		if given(name) && !given("events") {
			return fmt.Errorf("--%s needs --events", name)
		}
	}
	switch {
	case given("by") && !strings.HasPrefix(s.Table, "group"):
		return errors.New("--by needs --table group or --table group-courses")
	case given("bin") && !strings.HasSuffix(s.Table, "courses"):
		return errors.New("--bin needs --table courses or --table group-courses")
	}
	return nil
}

func readFigures(folder *results.Folder, every time.Duration) ([]results.Figure, error) {
	figures, err := folder.Figures(every)
	switch {
	case errors.Is(err, results.ErrTooManyFigures):
		return nil, err
	case err != nil:
		return nil, failed(err)
	case len(figures) == 0 && folder.Selection.Timed():
		return nil, failed(fmt.Errorf("%s has no camera's windows or visits in that time", folder.Dir))
	case len(figures) == 0:
		return nil, failed(errors.New("--every goes by the clock, and only cameras have one; for files, use --table courses --bin LENGTH"))
	}
	return figures, nil
}
