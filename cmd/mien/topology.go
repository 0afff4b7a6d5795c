package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"mien/codecs"
	"mien/sinks/destination"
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

// verdicts counts the faces of a snapshot by what becomes of them.
func verdicts(faces []codecs.SeenFace) string {
	count := map[codecs.Rejection]int{}
	for _, face := range faces {
		count[face.Rejected]++
	}
	return fmt.Sprintf("faces: %d usable; rejected: %d for size, %d for zone, %d for quality",
		count[""], count[codecs.ForSize], count[codecs.ForZone], count[codecs.ForQuality])
}

func snapshotCommand() *cobra.Command {
	const snapshot = destination.Picture("snapshot")
	var output *destination.File
	command := &cobra.Command{
		Use:     "snapshot FILE CAMERA",
		Short:   "Save a camera's current frame, with its zones, its faces and those that are rejected",
		Example: "  mien snapshot topology.yaml lobby -o lobby.png",
		Args:    cobra.ExactArgs(2),
		RunE: onTopology(func(command *cobra.Command, s *spec.Spec, args []string) error {
			inputs := []string{args[0]}
			var names []string
			for _, source := range s.Sources {
				names = append(names, strconv.Quote(source.Name))
				inputs = append(inputs, source.URL)
			}
			i := slices.Index(names, strconv.Quote(args[1]))
			if i < 0 {
				return fmt.Errorf("%s has no source with that name; it has %s", args[0], strings.Join(names, ", "))
			}
			if err := checkOutput(output, inputs...); err != nil {
				return err
			}
			picture, scene, err := topology.Snapshot(command.Context(), s, s.Sources[i], newLog())
			if err != nil {
				return failed(fmt.Errorf("%s: %w", names[i], err))
			}
			if err := snapshot.Write(*output, picture); err != nil {
				return failed(err)
			}
			fmt.Println("wrote", output.Path)
			fmt.Println(verdicts(scene.Faces))
			return nil
		}),
	}
	output = outputFlags(command, snapshot.Kind(), "snapshot.png", "the PNG or JPEG `file` to write")
	return command
}
