package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"mien/sinks/destination"
	"mien/sinks/results"
)

// onResults makes a command of a function of the output folder in its one argument.
func onResults(command *cobra.Command, do func(*results.Folder) error) *cobra.Command {
	command.Args = cobra.ExactArgs(1)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if journals, _ := results.Journals(args[0]); len(journals) > 0 {
			fmt.Fprintln(os.Stderr, "mien: some rows are not in the tables yet: a run is under way, or was killed and needs --resume")
		}
		folder, err := results.Open(args[0])
		if err != nil {
			return err
		}
		return do(folder)
	}
	return command
}

// onSelection is onResults for a command that also takes --from, --to and --stream. They narrow the folder.
func onSelection(command *cobra.Command, do func(*results.Folder) error) *cobra.Command {
	flags := command.Flags()
	from := flags.String("from", "", `only from this `+"`time`"+` on, in the topology's timezone: 2030-01-31, "2030-01-31 08:00", yesterday or today`)
	to := flags.String("to", "", "only before this `time`; a date stands for the start of its day")
	streams := flags.StringArray("stream", nil, "only the camera or file with this `name`; repeat it for several")
	return onResults(command, func(folder *results.Folder) error {
		if err := folder.Select(*from, *to, *streams); err != nil {
			return err
		}
		return do(folder)
	})
}

// outputFlags gives a command --output and --overwrite, for a file of some kind.
func outputFlags(command *cobra.Command, kind destination.Kind, byDefault, usage string) *destination.File {
	output := &destination.File{Kind: kind}
	command.Flags().StringVarP(&output.Path, "output", "o", byDefault, usage)
	command.Flags().BoolVar(&output.Overwrite, "overwrite", false, "replace a file that this command did not write")
	return output
}

// checkOutput checks an output before the work, and keeps it from replacing any of the inputs.
func checkOutput(output *destination.File, inputs ...string) error {
	output.Inputs = inputs
	err := output.Check()
	if errors.Is(err, destination.ErrCannotWrite) {
		return failed(err)
	}
	return err
}

// checkOutputOf checks the output of a command that reads a results folder. The folder's parts, its
// streams' files and any further inputs are never replaced.
func checkOutputOf(folder *results.Folder, output *destination.File, further ...string) error {
	if output.Path == destination.Stdout {
		return checkOutput(output)
	}
	inputs, _, err := folder.Inputs()
	if err != nil {
		return failed(err)
	}
	kept := further
	if _, err := os.Stat(output.Path); err == nil { // Only then can it be a part, and a folder may have very many.
		parts, err := results.Parts(folder.Dir, "")
		if err != nil {
			return failed(err)
		}
		for _, part := range parts {
			kept = append(kept, string(part))
		}
	}
	for _, input := range inputs {
		kept = append(kept, input.Path)
		if hasMovedTo(input, output.Path) && !hasContent(input.Path, input.Content) {
			kept = append(kept, output.Path)
		}
	}
	return checkOutput(output, kept...)
}

// announce prints a line about an output, unless the output itself went to standard output.
func announce(output *destination.File, line string) {
	if output.Path != destination.Stdout {
		fmt.Println(line)
	}
}
