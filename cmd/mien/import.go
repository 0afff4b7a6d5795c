package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"mien/codecs"
	"mien/models/expression"
	"mien/models/foreign"
)

func importCommand() *cobra.Command {
	var given foreign.Settings
	var output string
	var margin float64
	command := &cobra.Command{
		Use:   "import MODEL.onnx -o FILE.onnx",
		Short: "Make an expression model of an image classifier from another tool",
		Long: `Wrap an ONNX image classifier with its labels, and with how it wants a face cut and normalised. The
result works wherever a model does. Outputs or labels that are named valence and arousal fill those columns.

MODEL may also be a folder from Hugging Face, with model.onnx or onnx/model.onnx. What the flags leave out is
read from the network's own input, and from config.json and preprocessor_config.json beside it.`,
		Example: `  mien import vit-face-expression -o vit.onnx
  mien import net.onnx -o mine.onnx --labels angry,happy,neutral,sad --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225
  mien run interview.mp4 -o results --model mine.onnx`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("margin") {
				given.Margin = &margin
			}
			return importModel(args[0], output, given)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&output, "output", "o", "", "the model `file` to write")
	flags.StringSliceVar(&given.Labels, "labels", nil, "the `names` of the network's scores, in order")
	flags.IntVar(&given.Size, "size", 0, "the side in `pixels` of the images that it reads")
	flags.StringVar(&given.Colour, "colour", "", "the `order` of its channels: rgb, bgr or grey (default rgb, or grey for one channel)")
	flags.Float64Var(&given.Range, "range", 0, "the `value` of white, before --mean and --std (default 1, or 255 if those are above 1)")
	flags.Float64SliceVar(&given.Mean, "mean", nil, "the `values` to take from its channels, or one for all")
	flags.Float64SliceVar(&given.Std, "std", nil, "the `values` to then divide its channels by, or one for all")
	flags.BoolVar(&given.Standardise, "standardise", false, "instead take each face less its own mean, and over its own deviation")
	flags.StringVar(&given.Framing, "framing", "", "put the eyes and the mouth where this `template` has them: "+
		strings.Join(expression.Framings(), " or ")+" (default "+expression.FER2013+")")
	flags.Float64Var(&margin, "margin", 0, "widen that framing on each side by this `share` of its width, from -0.25 to 1")
	cobra.CheckErr(command.MarkFlagRequired("output"))
	return command
}

func importModel(path, output string, given foreign.Settings) error {
	if err := checkNewModel(output); err != nil {
		return err
	}
	source, err := foreign.Locate(path)
	var file []byte
	if err == nil {
		file, err = expression.ReadFile(source.Path)
	}
	var settings foreign.Settings
	if err == nil {
		file, settings, err = foreign.Import(file, given, source.Settings)
	}
	if err != nil {
		return fmt.Errorf("cannot import %s: %w", path, err)
	}
	card, err := expression.ReadCard(file)
	if err == nil {
		err = renameio.WriteFile(output, file, 0o644)
	}
	if err != nil {
		return failed(err)
	}
	for _, config := range source.Configs {
		fmt.Println("read", printable(config))
	}
	fmt.Println("it is given faces as by", settings)
	fmt.Println("it tells", printable(listLabels(slices.Concat(card.Labels, card.Imported.Affect))))
	fmt.Println("wrote", printable(output))
	if !settings.Standardise && given.Mean == nil && given.Std == nil && given.Range == 0 && source.Mean == nil {
		fmt.Fprintf(os.Stderr, "mien: nothing gave --mean and --std, so pixels run from 0 to %g; mien eval shows whether that is right\n", settings.Range)
	}
	if card.Imported.Unbatched {
		fmt.Fprintln(os.Stderr, "mien: it takes one face at a time, which is slow on a GPU: export it with a dynamic batch size")
	}
	if !slices.Contains(card.Imported.Affect, expression.Affects[codecs.Valence]) {
		warnOfNullValence(card.Labels)
	}
	return nil
}

// listLabels joins labels, and leaves out the middle of a long list.
func listLabels(labels []string) string {
	const ends = 8
	if hidden := len(labels) - 2*ends; hidden > 1 {
		labels = slices.Concat(labels[:ends], []string{fmt.Sprintf("%d more", hidden)}, labels[ends+hidden:])
	}
	return strings.Join(labels, ", ")
}
