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
)

func compareCommand() *cobra.Command {
	var job compare.Job
	var output string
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
			if job.Names = args[1:]; len(job.Names) == 0 {
				job.Names = expression.Names()
			}
			if slices.ContainsFunc(job.Backbones, func(name string) bool { return !slices.Contains(backbone.Names(), name) }) {
				return fmt.Errorf("--backbones takes %s", strings.Join(backbone.Names(), ", "))
			}
			size := 0
			for _, name := range job.Names {
				model, err := expression.Load(name, inference.CPU)
				if err != nil {
					return err
				}
				defer model.Close()
				job.Models, size = append(job.Models, model), max(size, model.Size)
			}
			if job.Data, err = openData(command.Context(), args[0], size); err != nil {
				return err
			}
			bar := newProgress("comparing")
			job.OnStep = bar.set
			err = writeFile(output, func(file *os.File) error { return job.Write(command.Context(), file) })
			if bar.clear(); err == nil {
				fmt.Println("wrote", output)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVarP(&output, "output", "o", "compare.html", "the HTML `file` to write")
	flags.StringVar(&job.Split, "split", "test", "train, validation, test or all")
	flags.IntVar(&job.SweepFaces, "sweep", 2000, "fit each of the sweeps' SVMs to `N` faces; 0 leaves them out")
	flags.StringSliceVar(&job.Backbones, "backbones", []string{"resnet18"}, "the ImageNet `networks` to sweep")
	return command
}
