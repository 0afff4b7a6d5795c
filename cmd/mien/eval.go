package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mien/models/eval"
	"mien/models/expression"
)

func evalCommand() *cobra.Command {
	var names []string
	var split string
	command := &cobra.Command{
		Use:   "eval DATA",
		Short: "Score an expression model on labelled faces",
		Long: `Score an expression model, on a single crop of each face. It prints the accuracy, each class's
precision, recall and F1, and the confusion matrix. Labels are matched by name, so a model can be
scored on another set than its own. Several models are scored as one ensemble.

` + dataHelp,
		Example: `  mien eval fer2013 --model my-model.onnx --split validation
  mien eval jaffe:jaffe --split all`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			models, err := expression.LoadEnsemble(names...)
			if err != nil {
				return err
			}
			defer models.Close()
			set, err := openData(command.Context(), args[0], models[0].Size, models.Views()...)
			if err != nil {
				return err
			}
			samples, err := set.Split(split)
			if err != nil {
				return err
			}
			result, err := eval.Score(models, set, samples)
			if err == nil {
				fmt.Printf("%s on %s %s: %s", strings.Join(names, " + "), set.Name, split, result)
			}
			return failed(err)
		},
	}
	command.Flags().StringArrayVar(&names, "model", []string{expression.Default}, "a built-in model's `name`, or a file from mien train or mien import; repeat it for an ensemble")
	command.Flags().StringVar(&split, "split", "test", "train, validation, test or all")
	return command
}
