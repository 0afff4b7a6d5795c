package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"mien/models/eval"
	"mien/models/expression"
)

func evalCommand() *cobra.Command {
	var name, split string
	command := &cobra.Command{
		Use:   "eval DATA",
		Short: "Score an expression model on labelled faces",
		Long: `Score an expression model, on a single crop of each face. It prints the accuracy, each class's
precision, recall and F1, and the confusion matrix.

` + dataHelp,
		Example: "  mien eval fer2013 --model my-model.onnx --split validation",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			model, _, err := openModel(name)
			if err != nil {
				return err
			}
			defer model.Close()
			set, err := openData(command.Context(), args[0])
			if err != nil {
				return failed(err)
			}
			samples, err := set.Split(split)
			if err != nil {
				return err
			}
			confusion, err := eval.Score(model, set, samples)
			if err == nil {
				fmt.Printf("%s on %s %s: %s", name, set.Name, split, confusion)
			}
			return failed(err)
		},
	}
	command.Flags().StringVar(&name, "model", expression.Default, "a built-in model's `name`, or a file from mien train")
	command.Flags().StringVar(&split, "split", "test", "train, validation, test or all")
	return command
}
