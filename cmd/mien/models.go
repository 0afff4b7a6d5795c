package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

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
				a := model.Accuracy
				fmt.Fprintf(table, "%s\t%.1f MB\t%s at %d px\t%.1f%% on %s, N = %d\t%.2f\n", printable(name), float64(model.Bytes)/1e6,
					strings.Join(model.Descriptors, ", "), model.Input, 100*a.Share, printable(a.On), a.N, 1000*each.Seconds())
			}
			return failed(table.Flush())
		},
	}
}
