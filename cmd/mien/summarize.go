package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mien/sinks/destination"
	"mien/sinks/format"
	"mien/sinks/results"
	"mien/sinks/study"
)

func summarizeCommand() *cobra.Command {
	var design study.Design
	var baseline time.Duration
	command := &cobra.Command{
		Use:   "summarize DIR",
		Short: "Write a row for each participant, or for each participant and stimulus",
		Long: `Write a study's table: time-weighted means, episode counts and the usable share. Each person who is in view
long enough is a participant, unless --participants says otherwise. Standard error says which tracks were used.

The --events sheet has the columns stimulus, onset and offset, in seconds or as M:SS, and optionally
recording or participant. Each mean then also comes as its change from the baseline before the onset.

The --participants sheet has the columns participant and recording, and optionally person, track, or x, y,
w and h for a region in pixels.`,
		Example: `  mien summarize results
  mien summarize results --events events.csv -o trials.csv`,
	}
	output := outputFlags(command, destination.Study, "",
		"the `file` to write: .csv, .parquet, .arrow or .jsonl (default CSV on standard output)")
	flags := command.Flags()
	flags.StringVar(&design.Events, "events", "", "the CSV `file` of onsets and offsets")
	flags.StringVar(&design.Participants, "participants", "", "the CSV `file` that names people, tracks, regions or recordings")
	flags.DurationVar(&baseline, "baseline", 2*time.Second, "the `length` of the baseline before each onset")
	return onSelection(command, func(folder *results.Folder) error {
		if baseline <= 0 {
			return errors.New("--baseline must be more than 0")
		}
		design.Baseline = baseline.Seconds()
		output.Path = cmp.Or(output.Path, destination.Stdout)
		if err := checkOutputOf(folder, output, design.Events, design.Participants); err != nil {
			return err
		}
		s, err := study.Read(folder, design)
		if errors.As(err, &study.SheetError{}) {
			return err
		} else if err != nil {
			return failed(err)
		}
		for _, line := range s.Accounts() {
			fmt.Fprintln(os.Stderr, "mien:", printable(line))
		}
		kind := cmp.Or(format.Format(strings.TrimPrefix(output.Extension(), ".")), format.CSV)
		return failed(output.Write(func(file *os.File) error { return s.Write(file, kind) }))
	})
}
