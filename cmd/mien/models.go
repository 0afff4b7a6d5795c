package main

import (
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"mien/codecs"
	"mien/models/eval"
	"mien/models/expression"
	"mien/models/inference"
)

func modelsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "models [NAME|FILE]...",
		Short: "List the expression models, with their size, inputs, accuracy and speed",
		Long: `List the built-in expression models, or the given ones. The speed is measured now, on one core, and
covers a face's descriptors and the model.`,
		Example: "  mien models",
		RunE: func(_ *cobra.Command, names []string) error {
			if len(names) == 0 {
				names = expression.Names()
			}
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "model\tsize\tinputs\taccuracy\tms a face")
			for _, name := range names {
				model, err := expression.Load(name, inference.CPU)
				if err != nil {
					return err
				}
				each, err := eval.Time(model)
				if model.Close(); err != nil {
					return failed(err)
				}
				fmt.Fprintf(table, "%s\t%.1f MB\t%s\t%s\t%.2f\n", printable(name), float64(model.Bytes)/1e6,
					model.Reads(), printable(model.Accuracy.String()), 1000*each.Seconds())
			}
			return failed(table.Flush())
		},
	}
}

// checkNewModel refuses to write a model over a file.
func checkNewModel(path string) error {
	if _, err := os.Stat(path); err == nil {
		return fmt.Errorf("%s exists: choose another name, or delete it", path)
	}
	return nil
}

// warnOfNullValence says so if valence does not follow from a new model's labels.
func warnOfNullValence(labels []string) {
	if !codecs.DerivesValence(labels) {
		fmt.Fprintln(os.Stderr, "mien: valence will be null: it needs the label happiness, and one of sadness, anger, disgust, fear and contempt")
	}
}
