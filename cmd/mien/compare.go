package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mien/bench/compare"
	"mien/models/backbone"
	"mien/models/expression"
	"mien/models/inference"
	"mien/sinks/destination"
)

func compareCommand() *cobra.Command {
	var job compare.Job
	var output *destination.File
	command := &cobra.Command{
		Use:   "compare DATA [NAME|FILE]...",
		Short: "Write an HTML page that compares expression models",
		Long: `Compare the built-in models, or the given ones: accuracy, speed, size, and accuracy under noise and
occlusion. It also fits small SVMs, to show what cell size and an ImageNet network's depth do.

` + dataHelp,
		Example: `  mien compare fer2013
  mien compare fer2013 dual-channel mine.onnx --sweep 0 -o mine.html`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			job.Names = args[1:]
			if len(job.Names) == 0 {
				job.Names = expression.Names()
			}
			if slices.ContainsFunc(job.Backbones, func(name string) bool { return !slices.Contains(backbone.Names(), name) }) {
				return fmt.Errorf("--backbones takes %s", strings.Join(backbone.Names(), ", "))
			}
			if err := checkOutput(output, args...); err != nil {
				return err
			}
			size := 0
			for _, name := range job.Names {
				model, err := expression.Load(name, inference.CPU)
				if err != nil {
					return err
				}
				defer model.Close()
				job.Models = append(job.Models, model)
				size = max(size, model.Size)
			}
			if job.Data, err = openData(command.Context(), args[0], size, expression.Ensemble(job.Models).Views()...); err != nil {
				return err
			}
			bar := newProgress("comparing")
			job.OnStep = bar.set
			err = output.Write(func(file *os.File) error { return job.Write(command.Context(), file) })
			bar.clear()
			if err != nil {
				return failed(err)
			}
			announce(output, "wrote "+output.Path)
			return nil
		},
	}
	output = outputFlags(command, destination.Comparison, "compare.html", "the HTML `file` to write, or -")
	flags := command.Flags()
	flags.StringVar(&job.Split, "split", "test", "train, validation, test or all")
	flags.IntVar(&job.SweepFaces, "sweep", 2000, "fit each of the sweeps' SVMs to `N` faces; 0 leaves them out")
	flags.StringSliceVar(&job.Backbones, "backbones", []string{"resnet18"}, "the ImageNet `networks` to sweep")
	return command
}
