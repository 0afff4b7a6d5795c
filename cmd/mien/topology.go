package main

import (
	"fmt"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"mien/topology"
	"mien/topology/spec"
)

// onTopology makes a command of a function of the topology in its first argument.
func onTopology(do func(command *cobra.Command, s *spec.Spec, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		s, err := spec.Load(args[0])
		if err != nil {
			return err
		}
		return do(command, s, args)
	}
}

func validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "validate FILE",
		Short:   "Report every mistake in a topology file",
		Example: "  mien validate topology.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: onTopology(func(_ *cobra.Command, s *spec.Spec, args []string) error {
			fmt.Printf("%s is valid\n", args[0])
			for _, source := range s.Sources {
				if _, err := os.Stat(source.URL); err != nil && !source.Live() {
					fmt.Printf("note: %s is not on this host; the worker that decodes needs it\n", printable(source.URL))
				}
			}
			return nil
		}),
	}
}

func graphCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "graph FILE",
		Short:   "Draw a topology's stages and subjects as Mermaid",
		Example: "  mien graph topology.yaml > topology.mmd",
		Args:    cobra.ExactArgs(1),
		RunE: onTopology(func(_ *cobra.Command, s *spec.Spec, _ []string) error {
			_, err := fmt.Print(topology.Graph(s))
			return failed(err)
		}),
	}
}

func snapshotCommand() *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:     "snapshot FILE CAMERA",
		Short:   "Save a camera's current frame, with its zones and smallest face drawn on it",
		Example: "  mien snapshot topology.yaml lobby -o lobby.png",
		Args:    cobra.ExactArgs(2),
		RunE: onTopology(func(command *cobra.Command, s *spec.Spec, args []string) error {
			var names []string
			for _, source := range s.Sources {
				names = append(names, strconv.Quote(source.Name))
			}
			i := slices.Index(names, strconv.Quote(args[1]))
			if i < 0 {
				return fmt.Errorf("%s has no source with that name; it has %s", args[0], strings.Join(names, ", "))
			}
			kind := strings.ToLower(filepath.Ext(output))
			if !slices.Contains([]string{".png", ".jpg", ".jpeg"}, kind) {
				return fmt.Errorf("%s must end in .png or .jpg", output)
			}
			picture, err := topology.Snapshot(command.Context(), s.Sources[i], newLog())
			if err != nil {
				return failed(fmt.Errorf("%s: %w", names[i], err))
			}
			err = writeFile(output, func(file *os.File) error {
				if kind == ".png" {
					return png.Encode(file, picture)
				}
				return jpeg.Encode(file, picture, &jpeg.Options{Quality: 90})
			})
			if err == nil {
				fmt.Println("wrote", output)
			}
			return err
		}),
	}
	command.Flags().StringVarP(&output, "output", "o", "snapshot.png", "the PNG or JPEG `file` to write")
	return command
}
