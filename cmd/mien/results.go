package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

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

// writeFile has write fill a file that takes the place of the one at path only once it is whole.
func writeFile(path string, write func(*os.File) error) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666))
	if err != nil {
		return failed(fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err)))
	}
	defer file.Cleanup() //nolint:errcheck // At worst a hidden file is left.
	if err := write(file.File); err != nil {
		return failed(err)
	}
	return failed(file.CloseAtomicallyReplace())
}

// sameFile reports whether two paths lead to one file.
func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
