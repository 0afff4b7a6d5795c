package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mien/sinks/results"
	"mien/sinks/study"
)

// designFlags gives a command the flags that describe a study.
func designFlags(command *cobra.Command) *study.Design {
	d := &study.Design{Baseline: 2, Bin: 0.5, Columns: map[string]string{}}
	flags := command.Flags()
	flags.StringArrayVar(&d.Events, "events", nil,
		"the `sheet` of stimuli and their times: .csv, .tsv or .xlsx; for one per participant, a folder or a quoted pattern")
	flags.StringVar(&d.Participants, "participants", "", "the `sheet` that names people, tracks, regions or recordings")
	flags.Var(&keyFlag{set: func(text string) error { return mapColumn(d.Columns, text) }}, "column",
		"`ROLE=HEADER` names a sheet's own column, as in onset=image.started; ROLE= says that there is none")
	flags.Var(&keyFlag{set: func(text string) error {
		d.Unit = map[string]float64{"s": 1, "ms": 0.001}[text]
		if d.Unit == 0 {
			return errors.New("it must be s or ms")
		}
		return nil
	}}, "time-unit", "the `unit` of the events' times, s or ms, where their headers tell none")
	flags.Var(secondsFlag(&d.ClockOffset, false), "clock-offset", "the `time` on the events' clock at each recording's first frame")
	flags.Var(secondsFlag(&d.TrialLength, true), "trial-length", "the `length` of every trial, in place of the events' own")
	flags.Var(secondsFlag(&d.Baseline, true), "baseline", "the `length` of the baseline before each onset")
	flags.Var(secondsFlag(&d.Bin, true), "bin", "the `length` of a step in a time course")
	flags.StringArrayVar(&d.By, "by", nil, "group trials by this `column` of the sheets; repeat it for several (default stimulus)")
	return d
}

func mapColumn(columns map[string]string, text string) error {
	role, header, found := strings.Cut(text, "=")
	role = strings.ToLower(strings.TrimSpace(role))
	if !found || !slices.Contains(study.Roles(), role) {
		return fmt.Errorf("it must be ROLE=HEADER, with one of the roles %s", strings.Join(study.Roles(), ", "))
	}
	columns[role] = strings.TrimSpace(header)
	return nil
}

// secondsFlag takes a time with its unit.
func secondsFlag(seconds *float64, positive bool) *keyFlag {
	flag := &keyFlag{set: func(text string) error {
		length, err := time.ParseDuration(text)
		if err != nil {
			return errors.New("it must be a time with its unit, such as 2s or 500ms")
		} else if positive && length < time.Millisecond {
			return errors.New("it must be 1ms or more")
		}
		*seconds = length.Seconds()
		return nil
	}}
	if *seconds != 0 {
		flag.value = strconv.FormatFloat(*seconds, 'f', -1, 64) + "s"
	}
	return flag
}

// readStudy reads a folder by a design, and prints what the user should know of the result.
func readStudy(folder *results.Folder, design study.Design) (*study.Study, error) {
	s, err := study.Read(folder, design)
	if errors.As(err, &study.SheetError{}) {
		return nil, err
	} else if err != nil {
		return nil, failed(err)
	}
	for _, line := range s.Accounts() {
		fmt.Fprintln(os.Stderr, "mien:", printable(line))
	}
	return s, nil
}
